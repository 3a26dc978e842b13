"""Storage in an S3 bucket. Only a site that has one imports this."""

import datetime
import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from django.utils import timezone
from storages.backends.s3 import S3Storage

from reid.video.remote import RemoteFile

ABANDONED_PARTS = datetime.timedelta(hours=6)


class BucketStorage(S3Storage):
    client_config: Config

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.endpoint_url:
            # Otherwise links are signed for Amazon's global address, which regions since 2019 refuse.
            self.client_config = self.client_config.merge(Config(s3={"addressing_style": "virtual"}))

    def get_default_settings(self) -> dict[str, Any]:
        # Each part on its way is in memory, and threads would keep several.
        transfer = TransferConfig(use_threads=False, multipart_chunksize=5 * 2**20)
        client = Config(
            signature_version="s3v4",
            connect_timeout=5,
            retries={"mode": "standard"},
            # Many servers other than Amazon's lack the newer checksums.
            request_checksum_calculation="when_required",
        )
        # Left alone, the library holds the whole of an opened file in memory.
        ours = {"transfer_config": transfer, "client_config": client, "max_memory_size": 16 * 2**20}
        return {**super().get_default_settings(), **ours}

    @cached_property
    def connection(self) -> Any:
        """One for the process. The library makes one a thread, and every request has a new thread."""
        return super().connection

    def names(self, folder: str = "") -> Iterator[str]:
        for stored in self.bucket.objects.filter(Prefix=posixpath.join(self.location, folder, "")):
            yield posixpath.relpath(stored.key, self.location)

    def seekable(self, name: str) -> RemoteFile:
        return RemoteFile(self.url(name, expire=6 * 3600), self.size(name))

    def discard_abandoned_parts(self) -> None:
        for sending in self.bucket.multipart_uploads.all():
            is_ours = sending.object_key.startswith(f"{self.location}/")
            if is_ours and timezone.now() - sending.initiated > ABANDONED_PARTS:
                sending.abort()

    def keeps_deleted_files(self) -> bool:
        return bool(self.connection.BucketVersioning(self.bucket_name).status)

from typing import Any

from django.db import migrations, models
from django.db.models.functions import Cast

# On PostgreSQL, 0.2.0 noted the order of an object's keys under this key.
ORDER = "\x01order"


def without_note(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_note(value[key]) for key in value.get(ORDER, value)}
    return list(map(without_note, value)) if isinstance(value, list) else value


def keep_order_in_lists(apps: Any, _schema_editor: Any) -> None:
    sources = apps.get_model("classroom", "Source").objects
    for pk, stored in list(sources.filter(findings__has_key="events").values_list("pk", "findings")):
        findings = without_note(stored)
        sources.filter(pk=pk).update(findings=findings | {"events": list(dict(findings["events"]).items())})
    for model in apps.get_app_config("classroom").get_models():
        for name in [field.name for field in model._meta.fields if isinstance(field, models.JSONField)]:
            rows = model._base_manager.alias(as_text=Cast(name, models.TextField()))
            for pk, stored in list(rows.filter(as_text__contains="u0001order").values_list("pk", name)):
                model._base_manager.filter(pk=pk).update(**{name: without_note(stored)})


class Migration(migrations.Migration):
    dependencies = [("classroom", "0015_the_fields_words")]
    operations = [migrations.RunPython(keep_order_in_lists, migrations.RunPython.noop)]

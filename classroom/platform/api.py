from rest_framework.views import APIView


class ImportRecordsView(APIView):
    pass


class LessonRecordsView(APIView):
    pass

from tests.files.support import clip, given, in_own_folder, talk  # noqa: F401

import pytest


@pytest.fixture(autouse=True)
def in_a_folder_with_a_space(tmp_path, monkeypatch):
    (tmp_path / "my files").mkdir()
    monkeypatch.chdir(tmp_path / "my files")

import copy

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from downwind.sdk import providers, serde
from downwind.sdk.filesystems import attach
from downwind.sdk.object_storage import ObjectStoragePath
from downwind.sdk.templates import Templater


class Bucket(MemoryFileSystem):
    cachable = False

    def __init__(self):
        super().__init__()
        self.store, self.pseudo_dirs = {}, [""]


def test_naming_a_path_opens_nothing_and_keeps_its_connection():
    path = (ObjectStoragePath("s3://warehouse@lake/raw") / "day" / "a.csv").with_suffix(".json")
    assert (path.conn_id, path.bucket, path.key) == ("warehouse", "lake", "raw/day/a.json")
    assert str(path.parent) == "s3://warehouse@lake/raw/day"
    assert path == ObjectStoragePath("s3://lake/raw/day/a.json", conn_id="warehouse") == copy.deepcopy(path)
    assert path != ObjectStoragePath("s3://lake/raw/day/a.json")
    assert serde.loads(serde.dumps(path)) == path


def test_a_connection_that_no_provider_serves_is_refused():
    with pytest.raises(ValueError, match="No installed provider"):
        ObjectStoragePath("memory://unserved@lake/a").exists()
    with pytest.raises(ValueError, match=r"providers add 'amazon\[s3fs\]'"):
        _ = attach("s3", "unserved").fs


def test_a_scheme_needs_only_its_own_provider(tmp_path, monkeypatch):
    modules = {
        "fs_broken": "import an_absent_client",
        "fs_wanted": "schemes = ['acme']\ndef get_fs(conn_id): return f'opened with {conn_id}'",
        "fs_unwanted": "raise AssertionError",
    }
    for name, text in modules.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(providers, "declared", lambda kind: ((None, name) for name in modules))
    assert attach("acme", "login").fs == "opened with login"


def test_a_path_is_a_template():
    path = ObjectStoragePath("s3://lake/{{ ds }}/a", conn_id="aws")
    assert str(Templater().render_template(path, {"ds": "2024-01-02"})) == "s3://aws@lake/2024-01-02/a"


def test_files_travel_between_stores(tmp_path):
    east, west = (attach("memory", name, fs=Bucket()).fs for name in ("east", "west"))
    local = ObjectStoragePath(f"file://{tmp_path}") / "a.txt"
    local.write_text("one")
    source = ObjectStoragePath("memory:///raw", conn_id="east")
    local.copy(source / "day/a.txt")
    assert (source / "day/a.txt").stat().st_size == 3
    assert [path.conn_id for path in source.rglob("*.txt")] == ["east"]

    source.move(ObjectStoragePath("memory:///kept", conn_id="west"), recursive=True)
    assert (east.store, west.cat("/kept/day/a.txt")) == ({}, b"one")


@pytest.mark.parametrize("place", ["/raw/day", "/raw/day/inner", "/raw"])
def test_a_folder_is_not_lost_by_a_move_onto_itself(place):
    store = attach("memory", "only", fs=Bucket()).fs
    store.pipe("/raw/day/a.txt", b"one")
    folder = ObjectStoragePath("memory:///raw/day", conn_id="only")
    with pytest.raises(OSError, match="land in itself"):
        folder.move(ObjectStoragePath(f"memory://{place}", conn_id="only"), recursive=True)
    folder.move(folder.with_name("days"), recursive=True)
    assert store.cat("/", recursive=True, on_error="omit") == {"/raw/days/a.txt": b"one"}


def test_a_file_is_not_lost_by_a_move_onto_itself_through_another_connection():
    shared = attach("memory", "one", fs=Bucket()).fs
    attach("memory", "alias", fs=shared)
    apart = attach("memory", "apart", fs=Bucket()).fs
    shared.pipe("/raw/a.txt", b"one")
    file = ObjectStoragePath("memory:///raw/a.txt", conn_id="one")
    with pytest.raises(OSError, match="land in itself"):
        file.move(ObjectStoragePath("memory:///raw/a.txt", conn_id="alias"))
    file.move(ObjectStoragePath("memory:///raw/a.txt", conn_id="apart"))
    assert (shared.store, list(apart.store), apart.cat("/raw/a.txt")) == ({}, ["/raw/a.txt"], b"one")

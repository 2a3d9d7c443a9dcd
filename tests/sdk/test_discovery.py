import zipfile

import pytest

from downwind.sdk.discovery import Scanner

DAG = "from airflow import DAG"


def scan(folder, files, syntax="glob", safe_mode=True):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return Scanner(folder, safe_mode).scan(syntax)


TREE = dict.fromkeys(["a.py", "a_old.py", "sub/a.py", "sub/b_old.py", "sub/deep/c.py", "other/sub/d.py"], DAG)


@pytest.mark.parametrize(
    ("syntax", "rules", "left_out"),
    [
        ("glob", {"": "*_old.py"}, "a_old.py sub/b_old.py"),
        ("glob", {"": "/a.py"}, "a.py"),
        ("glob", {"": "sub/"}, "sub/a.py sub/b_old.py sub/deep/c.py other/sub/d.py"),
        ("glob", {"": "sub/*.py"}, "sub/a.py sub/b_old.py"),
        ("glob", {"": "**/deep/**"}, "sub/deep/c.py"),
        ("glob", {"": "*_old.py\n!b_old.py"}, "a_old.py"),
        ("glob", {"": "*_old.py", "sub/": "!b_old.py\n/a.py"}, "a_old.py sub/a.py"),
        ("glob", {"": "*\n!*/\n!a.py"}, "a_old.py sub/b_old.py sub/deep/c.py other/sub/d.py"),
        ("glob", {"": "*_old.py\n!sub"}, "a_old.py sub/b_old.py"),
        ("glob", {"": "\ufeffa_old.py  # retired\r\n\r\n# sub\r\n/\r\n"}, "a_old.py"),
        ("regexp", {"": "_old"}, "a_old.py sub/b_old.py"),
        ("regexp", {"": r"^a\.py$"}, "a.py"),
        ("regexp", {"sub/": r"a\.py"}, "sub/a.py"),
        ("regexp", {"": "^sub$"}, "sub/a.py sub/b_old.py sub/deep/c.py"),
        ("regexp", {"": "\ufeffdeep\r\n\r\n"}, "sub/deep/c.py"),
    ],
)
def test_ignore_files(tmp_path, syntax, rules, left_out):
    listing = scan(tmp_path, TREE | {f"{folder}.airflowignore": text for folder, text in rules.items()}, syntax)
    assert TREE.keys() - listing.files.keys() == set(left_out.split())


def test_a_bad_pattern_is_reported_and_the_rest_apply(tmp_path, capsys):
    listing = scan(tmp_path, {"a.py": DAG, "b.py": DAG, ".airflowignore": "*.py\nb"}, "regexp")
    assert (list(listing.files), listing.skipped) == (["a.py"], {"b.py": "ignored"})
    assert "dag_ignore_file_syntax" in capsys.readouterr().err


def test_safe_mode_wants_both_words(tmp_path):
    files = {
        "a.py": DAG,
        "b.py": "from downwind import Asset",
        "c.py": "import airflow",
        "d.py": "dag = 1",
        "e.txt": DAG,
    }
    listing = scan(tmp_path, files)
    assert (list(listing.files), listing.skipped) == (["a.py", "b.py"], {"c.py": "safe_mode", "d.py": "safe_mode"})
    assert list(scan(tmp_path, files, safe_mode=False).files) == ["a.py", "b.py", "c.py", "d.py"]


def test_a_zip_counts_by_its_top_modules_and_a_damaged_one_is_left_for_the_parse_to_explain(tmp_path):
    for name, member in ("dags.zip", "a.py"), ("library.zip", "package/a.py"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, DAG)
    assert list(scan(tmp_path, {"damaged.zip": "PK"}).files) == ["dags.zip", "damaged.zip"]


def test_links_are_followed_but_no_folder_is_listed_twice(tmp_path):
    (tmp_path / "dags/real").mkdir(parents=True)
    scan(tmp_path, {"outside/b.py": DAG})
    for link, target in {
        "alias": "real",
        "real/loop": "..",
        "shared": "../outside",
        "x.py": "x.py",
        "y.py": "no",
    }.items():
        (tmp_path / "dags" / link).symlink_to(target)
    assert list(scan(tmp_path / "dags", {"real/a.py": DAG}).files) == ["real/a.py", "shared/b.py"]


def test_a_kubernetes_volume_shows_each_file_once(tmp_path):
    (tmp_path / "..data").symlink_to("..2024_06_10")
    (tmp_path / "a.py").symlink_to("..data/a.py")
    assert list(scan(tmp_path, {"..2024_06_10/a.py": DAG}).files) == ["a.py"]


def test_a_missing_folder_is_empty(tmp_path):
    assert scan(tmp_path / "none", {}).files == {}

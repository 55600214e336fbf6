"""Folders as zips and tars."""

import io
import stat
import tarfile
import zipfile

import joblib
import pytest
import skops.io
from sklearn.linear_model import Ridge

from modelblame import ModelError
from modelblame.data.files.archives import holds_folder, pack, unpack
from modelblame.data.files.readers.limits import TableLimits
from modelblame.errors import LimitError
from tests.support.archives import as_tar, as_zip

FILES = {"config.json": b"{}", "model.safetensors": b"weights", "vocab.txt": b"words"}
PACKERS = {"zip": as_zip, "tar": lambda files: as_tar(files, ""), "tar.gz": as_tar}


@pytest.fixture(params=PACKERS)
def packed(request):
    return PACKERS[request.param]


@pytest.fixture
def unpacked(tmp_path):
    def run(content, limit=2**20):
        (tmp_path / "upload").write_bytes(content)
        assert holds_folder(tmp_path / "upload")
        limits = TableLimits(unpacked_bytes=limit)
        try:
            folder = unpack(tmp_path / "upload", tmp_path / "a" / "b", "base_model", limits)
        except (ModelError, LimitError) as error:
            if "damaged" not in str(error):
                assert [path.name for path in tmp_path.iterdir()] == ["upload"]
            raise
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    return run


@pytest.mark.parametrize("prefix", ["", "./", "runs/tuned/"])
def test_only_the_outermost_network_s_own_files_come_out(packed, unpacked, prefix):
    others = ["checkpoint-9/config.json", "modeling.py", "pytorch_model.bin", "._config.json"]
    files = FILES | dict.fromkeys(others, b"other")
    assert unpacked(packed({prefix + name: own for name, own in files.items()})) == FILES


@pytest.mark.parametrize("name", ["../x.json", "a/../../x.json", "..\\x.json", "C:x.json", "/"])
def test_a_name_outside_the_folder_is_refused(packed, unpacked, name, tmp_path):
    name = str(tmp_path / "x.json") if name == "/" else name
    with pytest.raises(ModelError, match="outside its folder") as refusal:
        unpacked(packed(FILES | {name: b"x"}))
    assert refusal.value.field == "base_model"


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_tar_s_links_are_refused(unpacked, kind):
    link = tarfile.TarInfo("tokenizer.json")
    link.type, link.linkname = kind, "config.json"
    with pytest.raises(ModelError, match="a link or a device"):
        unpacked(as_tar(FILES | {link: b""}))


def test_a_zip_s_links_are_refused(unpacked):
    link = zipfile.ZipInfo("tokenizer.json")
    link.external_attr = stat.S_IFLNK << 16
    with pytest.raises(ModelError, match="a link or a device"):
        unpacked(as_zip(FILES | {link: b"../elsewhere"}))


def test_the_limit_counts_all_files_unpacked(packed, unpacked):
    content = packed(FILES | {"a.bin": bytes(600), "b.txt": bytes(600)})
    with pytest.raises(LimitError, match="MAX_UNPACKED_BYTES"):
        unpacked(content, limit=1000)
    assert unpacked(content, limit=1300)["b.txt"] == bytes(600)


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (["model.joblib"], r"no config\.json"),
        (["base/config.json", "tuned/config.json"], "several networks"),
        (map(str, range(10_001)), "more than 10,000 files"),
    ],
)
def test_an_archive_holds_one_network(unpacked, names, reason):
    with pytest.raises(ModelError, match=reason):
        unpacked(as_zip(dict.fromkeys(names, b"")))


@pytest.mark.parametrize(
    "content",
    [
        as_tar(FILES | {"merges.txt": bytes(9000)}, "")[:5000],
        as_zip(FILES, zipfile.ZIP_STORED).replace(b"weights", b"changed"),
    ],
    ids=["cut", "changed"],
)
def test_a_damaged_archive_is_named(unpacked, content):
    with pytest.raises(ModelError, match="archive of base_model is damaged"):
        unpacked(content)


def test_other_models_files_are_not_taken_for_folders(tmp_path):
    skops.io.dump(Ridge(), tmp_path / "skops")
    for method in ("gzip", "bz2", "xz", "zlib"):
        joblib.dump(Ridge(), tmp_path / method, compress=method)
        (tmp_path / f"{method}-cut").write_bytes((tmp_path / method).read_bytes()[:40])
    (tmp_path / "torch").write_bytes(as_zip({"model/data.pkl": b""}))
    assert not any(map(holds_folder, tmp_path.iterdir()))


def test_packing_follows_a_cache_s_links_and_leaves_a_trainer_s_state(tmp_path):
    (folder := tmp_path / "snapshot").mkdir()
    (folder / "checkpoint-9").mkdir()
    for name, content in (FILES | {"optimizer.pt": b"x", "train.csv": b"x"}).items():
        (tmp_path / name).write_bytes(content)
        (folder / name).symlink_to(tmp_path / name)
    pack([folder], file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    assert {name: archive.read(name) for name in archive.namelist()} == FILES

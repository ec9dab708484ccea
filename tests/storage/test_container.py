import math
import zipfile
from dataclasses import fields
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as array_strategies
from numpy.typing import NDArray

import lionworkbench as lw
from lionworkbench.core.record import RECORDS, Record
from lionworkbench.numerics.arrays import Floats
from lionworkbench.storage import codec, container
from tests.project.forgery import Parts


class Box(Record, id="test_box"):
    number: float = 0.0
    whole: int = 0
    text: str = ""
    cell: float | int | str | None = None
    kind: lw.Kind = lw.Kind.NUMERIC
    side: Literal["left", "right"] = "left"
    pairs: tuple[tuple[float, str], ...] = ()
    floats: Floats | None = None
    anything: tuple[np.ndarray, ...] = ()
    mask: NDArray[np.bool_] | None = None
    learner: lw.Learner | None = None
    inner: tuple["Box", ...] = ()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("container") / "box.lion"


def reloaded(box, path):
    path.unlink(missing_ok=True)
    container.save(path, "box", box)
    return container.load(path, "box")


def parts_of(box, path):
    path.unlink(missing_ok=True)
    container.save(path, "box", box)
    return Parts.of(path)


def refusal(path):
    with pytest.raises(lw.DataError) as caught:
        container.load(path, "box")
    assert path.name in str(caught.value)
    return str(caught.value)


@given(st.floats(), st.integers(-(2**63), 2**63 - 1), st.text(), st.none() | st.integers(0, 9) | st.text())
def test_scalars_come_back_exactly(path, number, whole, text, cell):
    box = Box(number, whole, text, cell, lw.Kind.TEXT, "right", ((number, text), (math.inf, "")))
    assert repr(reloaded(box, path)) == repr(box)


@given(
    array_strategies.arrays(
        st.sampled_from(["?", "i1", "u2", "i4", "u8", "f4", "f8"]),
        array_strategies.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4),
    )
)
def test_arrays_come_back_with_their_type_and_order(path, array):
    views = (array, array.T, array[..., ::2] if array.ndim else array)
    back = reloaded(Box(anything=views), path).anything
    for ours, theirs in zip(views, back, strict=True):
        np.testing.assert_array_equal(theirs, ours, strict=True)
        assert theirs.flags.aligned and not theirs.flags.writeable
    assert back[0].flags.c_contiguous and back[1].flags.f_contiguous


def test_what_occurs_many_times_is_stored_once(path):
    values = np.arange(1000.0)
    shared = Box(floats=values)
    box = Box(floats=values, inner=(shared, shared, Box(floats=values)))
    parts = parts_of(box, path)
    assert (len(parts.arrays), len(parts.objects)) == (1, 3)
    back = container.load(path, "box")
    assert back.inner[0] is back.inner[1] and back.floats is back.inner[2].floats


def test_specs_are_stored_with_every_default(path):
    parts = parts_of(Box(learner=lw.KNN()), path)
    assert parts.objects[0] == {"spec": lw.KNN().text(full=True)} and "k=" in parts.objects[0]["spec"]
    assert container.load(path, "box").learner == lw.KNN()


def test_every_record_of_the_product_has_storable_fields():
    for record_type in RECORDS.values():
        assert set(codec._field_readers(record_type)) == {field.name for field in fields(record_type)}


def test_a_field_that_belies_its_annotation_is_not_saved(tmp_path):
    with pytest.raises(lw.DataError, match="'floats' of its 'test_box' has the wrong type"):
        container.save(tmp_path / "box.lion", "box", Box(floats=np.arange(3)))
    assert not list(tmp_path.iterdir())


def test_a_field_added_later_takes_its_default(path):
    parts = parts_of(Box(side="right"), path)
    del parts.objects[0]["fields"]["side"]
    assert container.load(parts.write(path), "box").side == "left"


def test_an_earlier_version_is_migrated_step_by_step(path, monkeypatch):
    container.save(path, "box", Box(text="v1"))

    def appending(suffix):
        return lambda objects, arrays: objects[0]["fields"].update(text=objects[0]["fields"]["text"] + suffix)

    monkeypatch.setattr(container, "FORMAT_VERSION", 3)
    monkeypatch.setattr(container, "MIGRATIONS", {1: appending(" v2"), 2: appending(" v3")})
    assert container.load(path, "box").text == "v1 v2 v3"


@pytest.mark.parametrize(
    ("field", "stored", "reason"),
    [
        ("number", "1", "wrong type"),
        ("number", True, "wrong type"),
        ("whole", 1.5, "wrong type"),
        ("whole", 10**30, "wrong type"),
        ("kind", "colour", "wrong type"),
        ("side", ["left"], "wrong type"),
        ("pairs", [[1.0]], "wrong type"),
        ("mask", {"array": 0}, "wrong type"),
        ("floats", {"array": -1}, "array that is not there"),
        ("learner", {"object": 0}, "wrong type"),
        ("inner", [{"object": 1}], "object that is not there"),
        ("colour", 1, "does not know"),
    ],
)
def test_each_field_is_checked_against_its_annotation(path, field, stored, reason):
    parts = parts_of(Box(floats=np.ones(2), inner=(Box(),)), path)
    parts.objects[1]["fields"][field] = stored
    assert reason in refusal(parts.write(path))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 2}, "newer version"),
        ({"version": "1"}, "no valid version"),
        ({"kind": "project"}, "is a 'project' file, but a box file is needed"),
        ({"format": "other"}, "is not a LION Workbench box file"),
    ],
)
def test_the_manifest_is_checked(path, change, reason):
    parts = parts_of(Box(), path)
    parts.manifest |= change
    assert reason in refusal(parts.write(path))


def test_other_files_are_named_as_such(tmp_path):
    with pytest.raises(FileNotFoundError) as systems_own:
        (tmp_path / "absent.lion").stat()
    assert systems_own.value.strerror in refusal(tmp_path / "absent.lion")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
    for name in ("table.csv", "book.xlsx"):
        assert "is not a LION Workbench" in refusal(tmp_path / name)


def test_a_file_cut_anywhere_is_refused(path):
    container.save(path, "box", Box(floats=np.arange(20.0)))
    whole = path.read_bytes()
    for length in range(2, len(whole), 5):
        path.write_bytes(whole[:length])
        assert "cut short" in refusal(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    box = Box(text="kept", floats=np.arange(20.0))
    container.save(path, "box", box)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= int(rng.integers(1, 256))
        path.write_bytes(changed)
        try:
            back = container.load(path, "box")
        except lw.DataError:
            continue
        assert repr(back) == repr(box)


def test_an_edit_with_a_zip_tool_is_noticed(path):
    container.save(path, "box", Box(text="true"))
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data.replace(b'"true"', b'"fake"'))
    assert "changed after it was saved" in refusal(path)


def test_a_file_that_expands_hugely_is_refused(path):
    parts = parts_of(Box(floats=np.ones(1)), path)
    parts.arrays[0] = np.zeros(2**22 + 1)
    assert "would expand to 33,554,440 bytes" in refusal(parts.write(path, compression=zipfile.ZIP_DEFLATED))


def test_a_large_file_of_zeros_is_not_taken_for_one_that_expands(path):
    assert reloaded(Box(floats=np.zeros(2**22 + 1)), path).floats.size == 2**22 + 1


@pytest.mark.parametrize(
    "change", [{"shape": [2**30, 2**30]}, {"shape": [-1]}, {"type": "object"}, {"order": 1}]
)
def test_no_array_size_or_type_is_trusted(path, change):
    parts = parts_of(Box(floats=np.ones(1)), path)
    layout = {"type": "float64", "shape": [1], "order": "C"} | change
    assert "array" in refusal(parts.write(path, layouts=[layout]))


def test_deep_and_explosive_nesting_is_refused(path):
    parts = parts_of(Box(), path)
    assert "nests too deep" in refusal(parts.write(path, content=b"[" * 200_000))
    for copies, reason in ((1, "nest more than 100 deep"), (2, "repeat each other")):
        parts.objects[1:] = [
            {"record": "test_box", "fields": {"inner": [{"object": level}] * copies}} for level in range(200)
        ]
        assert reason in refusal(parts.write(path))


class StopsHalfWay(lw.Context):
    def progress(self, done):
        if 0.3 < done < 0.7:
            self.cancel()
        super().progress(done)


def test_stop_leaves_the_earlier_file_whole(tmp_path):
    path, large = tmp_path / "box.lion", Box(floats=np.zeros(2**20))
    container.save(path, "box", Box(text="earlier"))
    with pytest.raises(lw.Cancelled):
        container.save(path, "box", large, StopsHalfWay())
    assert container.load(path, "box").text == "earlier" and list(tmp_path.iterdir()) == [path]
    container.save(path, "box", large, ctx := lw.Context())
    assert ctx.done == pytest.approx(1.0)
    with pytest.raises(lw.Cancelled):
        container.load(path, "box", StopsHalfWay())

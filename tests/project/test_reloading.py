import numpy as np
import pytest

import lionworkbench as lw
from lionworkbench.project.reloading import reloaded
from lionworkbench.project.runs import returned_to
from lionworkbench.project.sealed import choose_seal, sealed_rows
from lionworkbench.project.workspace import Workspace
from tests.project.worked import customer_lines, edited, opened, run, write_lines

HEADER, *ROWS = customer_lines()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "customers.csv"


def sealed(path, lines, *edits):
    project = edited(opened(write_lines(path, lines)), *edits)
    return edited(project, choose_seal(project, 0.25))


def reload(project, path, lines):
    return reloaded(project, lw.Source.from_path(write_lines(path, lines)), lw.Context())


def sealed_lines(project, lines):
    return sorted(lines[1 + row] for row in sealed_rows(project.table, lw.Context()).row_ids)


def test_sealed_and_excluded_rows_are_followed_through_a_shuffle(path):
    old = [HEADER, *ROWS]
    before = sealed(path, old, lw.ExcludeRows([0]), lw.RenameColumn("age", "years"))
    new = [HEADER, *np.random.default_rng(0).permutation([*ROWS, "30,1.5,amber,2024-01-01,no"])]
    after = reload(before, path, new)
    assert sealed_lines(after, new) == sealed_lines(before, old)
    assert new.index(ROWS[0]) - 1 not in after.data.row_ids and "years" in after.data
    assert "1 new or changed" in after.table.dropped[0] and "still sealed" in after.table.dropped[0]


def test_returning_to_a_run_on_the_earlier_file_keeps_the_same_rows_sealed(path):
    before = sealed(path, [HEADER, *ROWS]).with_new_model(lw.Logistic())
    earlier = run(Workspace(before)).runs.history[-1]
    after = reload(before, path, [HEADER, *ROWS[::-1]])
    assert list(returned_to(after, earlier, lw.Context()).data.row_ids) == list(after.data.row_ids)


def test_changed_sealed_rows_are_told(path):
    old = [HEADER, *ROWS]
    before = sealed(path, old)
    changed = sealed_lines(before, old)[0]
    after = reload(before, path, [f"1{line}" if line == changed else line for line in old])
    assert "1 of 20 sealed rows could not be found again" in after.table.dropped[0]


def test_an_identifier_follows_a_changed_row(path):
    old = [f"id,{HEADER}", *(f"c{number:03},{line}" for number, line in enumerate(ROWS))]
    before = sealed(path, old)
    new = [old[0], *(line.replace(",", ",1", 1) for line in old[:0:-1])]
    ids = [line[:4] for line in sealed_lines(reload(before, path, new), new)]
    assert ids == [line[:4] for line in sealed_lines(before, old)]


def test_copies_of_a_row_stay_sealed_in_the_same_number(path):
    old = [HEADER, *ROWS[:20] * 4]
    before = sealed(path, old)
    new = [*old, *ROWS[:20]]
    assert sealed_lines(reload(before, path, new), new) == sealed_lines(before, old)


def test_a_lost_column_drops_its_edit_and_says_so(path):
    before = sealed(path, [HEADER, *ROWS], lw.RenameColumn("age", "years"))
    after = reload(before, path, [line.partition(",")[2] for line in (HEADER, *ROWS)])
    told = " ".join(after.table.dropped)
    assert "gone: 'age'" in told and "Rename 'age'" in told and "still sealed" in told


def test_the_positive_class_does_not_flip_with_the_counts(path):
    lines = ["x,class", *(f"{x * 1.5},{'ab'[x < 5]}" for x in range(20))]
    before = opened(write_lines(path, lines))
    after = reload(before, path, [*lines, *(f"{x}.25,b" for x in range(40))])
    assert (
        before.data.target.positive == after.data.target.positive == "b" != opened(path).data.target.positive
    )


def test_an_unrelated_file_is_refused(path):
    with pytest.raises(lw.DataError, match="none of this table's columns"):
        reload(sealed(path, [HEADER, *ROWS]), path, ["p,q", "1,2", "3,4"])

def test_codes_are_missing_unless_they_are_kept(cli, write):
    path = write("t.csv", "age,y", "-999,a", *(f"{20 + i},{'ab'[i % 2]}" for i in range(20)))
    assert cli.json("inspect", path)["head"][0] == [None, "a"]
    assert cli.json("inspect", path, "--keep-codes")["head"][0] == [-999, "a"]

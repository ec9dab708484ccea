import socket
import threading
import traceback
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lionworkbench as lw
from lionworkbench.core.context import Context
from lionworkbench.core.errors import Cancelled, DataError, PasswordError, TooLargeError
from lionworkbench.core.wording import quoted
from lionworkbench.io.address import Address
from tests.databases import assert_same, cells, write_customers

RUNNING = "select pid from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"


@given(st.text(st.characters(codec="utf-8"), max_size=8), st.sampled_from(["raw", "escaped", "setting"]))
def test_a_password_is_taken_out_of_any_url(text, way):
    password = f"s3c{text.replace('%', '').strip()}ret"
    url = {
        "raw": f"postgresql://me:{password}@db.invalid:5/shop",
        "escaped": f"postgres+psycopg://me:{quote(password, '')}@db.invalid:5/shop",
        "setting": f"postgresql://me@db.invalid:5/shop?password={quote(password, '')}",
    }[way]
    address = Address.parse(url)
    assert (address.url, address.password) == ("postgresql://me@db.invalid:5/shop", password)
    assert "s3c" not in repr(address) + quoted(f"join(file={url}") + quoted(url.replace("//", "/"))


@pytest.mark.parametrize("password", ["p@s/s?w#d", "12/34", "a?b=c", "a:b"])
def test_a_pasted_password_needs_no_escapes(password):
    assert Address.parse(f"postgresql://me:{password}@db.invalid/shop").password == password


@pytest.mark.parametrize(
    "url",
    ["postgresql://me:s3cret/shop", "oracle://me:s3cret@db.invalid/x", "postgresql://db.invalid/x?s3cret=1"],
)
def test_a_wrong_url_is_not_repeated(url):
    with pytest.raises(DataError) as refusal:
        Address.parse(url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["postgresql://a%40b@[::1]:5/d%20b?sslmode=require", "postgresql://me@/shop?host=/run/a%26b"]
)
def test_a_stored_url_means_the_same(url):
    assert Address.parse(url).url == url


def test_a_table_reads_as_from_a_clean_csv(postgres, tmp_path):
    expected = lw.read(path := write_customers(tmp_path / "a.csv"))
    assert_same(lw.read(postgres.url, sheet="customers"), expected)
    assert_same(lw.read(postgres.url, query="select * from customers where zip like '0%'; -- all"), expected)
    assert_same(lw.read(postgres.url, sheet="public.customers", sample=9), lw.read(path, sample=9))


def test_each_type_keeps_its_meaning(postgres):
    postgres.run(f"alter database {postgres.address.database} set datestyle = 'German'")
    values = {
        "0.1::real": 0.1,
        "'12'::text": "12",
        "true": "True",
        "12345678901234567890::numeric": "12345678901234567890",
        "timestamptz '2024-02-01 01:00+01'": "2024-02-01",
        "interval '1 mon -1 day -00:00:01.5'": 29 * 86400 - 1.5,
        "array[1.5, 2]": "[1.5,2.0]",
        """'{"a": "é"}'::jsonb""": '{"a":"é"}',
        "'\\xff'::bytea": "FF",
        "date 'infinity'": None,
        "'NaN'::numeric": None,
    }
    columns = ", ".join(f"case when i = 1 then {value} end as c{n}" for n, value in enumerate(values))
    data = lw.read(
        postgres.url, query=f"select i, {columns} from generate_series(1, 2) i", guess_target=False
    )
    assert [cells(data, name) for name in data.names[1:]] == [[cell, None] for cell in values.values()]


def test_names_stay_data(postgres):
    name = '50%s "off"; drop table customers; -- it\'s $1'
    escaped = name.replace('"', '""')
    postgres.run(f'create schema "a b"; create view "a b"."{escaped}" as select age, paid from customers')
    assert lw.read(postgres.url, sheet=f"a b.{name}").names == ("age", "paid")
    with pytest.raises(DataError, match="has no table"):
        lw.read(postgres.url, sheet="customers; drop table customers")
    with pytest.raises(DataError, match="holds 2 tables: 'customers' and"):
        lw.read(postgres.url)


def test_no_query_writes(postgres):
    postgres.run(
        "create sequence s; create function wipe() returns int language sql as "
        "'delete from customers; select 1'"
    )
    for query in (
        "delete from customers",
        "select 1; commit; set default_transaction_read_only = off; commit; delete from customers",
        "set transaction read write",
        "with gone as (delete from customers returning age) select * from gone",
        "select set_config('transaction_read_only', 'off', false), wipe()",
        "select wipe()",
        "select nextval('s')",
        "select * into copied from customers",
        "select * from customers for update",
    ):
        with pytest.raises(DataError, match=r"must be one SELECT|read-write mode|INTO is not allowed"):
            lw.read(postgres.url, query=query)
    state = "select count(*), to_regclass('copied'), (select is_called from s) from customers"
    assert postgres.run(state) == [[60, None, False]]


def test_the_password_comes_from_the_url_or_the_environment(postgres, monkeypatch):
    bare = postgres.address.url
    with pytest.raises(PasswordError, match="needs a password for the user 'tester'"):
        lw.read(bare, sheet="customers")
    with pytest.raises(PasswordError, match="did not accept the password") as refusal:
        lw.read(f"{bare}&password={'wr0ng' * 2}", sheet="customers")
    assert "wr0ngwr0ng" not in "".join(traceback.format_exception(refusal.value))
    assert len(lw.read(f"{bare}&password={postgres.password}", sheet="customers")) == 60
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    assert len(lw.read(bare, sheet="customers")) == 60


def test_each_fault_is_named(postgres, tmp_path, monkeypatch):
    with pytest.raises(DataError, match=r'The query failed: column "agee" does not exist. Perhaps'):
        lw.read(postgres.url, query="select agee from customers")
    with pytest.raises(DataError, match=r'refused the connection: database "x\w+" does not exist'):
        lw.read(postgres.url.replace("/shop", "/x"), query="select 1")
    with pytest.raises(DataError, match=r"connection to the server at .* was lost"):
        lw.read(postgres.url, query="select pg_terminate_backend(pg_backend_pid()), pg_sleep(5)")
    with pytest.raises(DataError, match=r"Cannot connect to the server at .*No such file"):
        lw.read(f"postgresql://me@/shop?host={tmp_path}", query="select 1")
    monkeypatch.setattr("lionworkbench.io.databases.database.MOST_CELLS", 200)
    with pytest.raises(TooLargeError):
        lw.read(postgres.url, sheet="customers")


def test_stop_cancels_the_query_on_the_server(postgres):
    ctx = Context()

    def stop_once_it_runs():
        while not postgres.run(RUNNING):
            pass
        ctx.cancel()

    threading.Thread(target=stop_once_it_runs, daemon=True).start()
    with pytest.raises(Cancelled):
        lw.read(postgres.url, query="select pg_sleep(600)", ctx=ctx)
    assert any(not postgres.run(RUNNING) for _ in range(20_000))


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"postgresql://me:pw@127.0.0.1:{listener.getsockname()[1]}/shop"


def test_a_keep_alive_option_that_the_system_refuses_does_not_end_the_connection(silent_server, monkeypatch):
    monkeypatch.setattr(socket, "TCP_KEEPCNT", 9999, raising=False)
    monkeypatch.setattr("lionworkbench.io.databases.server.CONNECT_SECONDS", 0.2)
    with pytest.raises(DataError, match="no answer came"):
        lw.read(silent_server, query="select 1")


def test_a_server_that_never_answers_times_out_and_can_be_stopped(silent_server, monkeypatch):
    ctx = Context()
    threading.Timer(0.1, ctx.cancel).start()
    with pytest.raises(Cancelled):
        lw.read(f"{silent_server}?connect_timeout=600", query="select 1", ctx=ctx)
    monkeypatch.setattr("lionworkbench.io.databases.server.CONNECT_SECONDS", 0.2)
    with pytest.raises(DataError, match=r"no answer came within 0\.2 s"):
        lw.read(silent_server, query="select 1")

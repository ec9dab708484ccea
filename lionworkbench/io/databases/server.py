"""Tables on a database server. Nothing is ever committed, and no message holds the password."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError, OptionsError, PasswordError, WorkbenchError
from lionworkbench.core.wording import quoted
from lionworkbench.io.address import Address
from lionworkbench.io.cells import RawTable, Request
from lionworkbench.io.databases.columns import Holds
from lionworkbench.io.databases.database import ONE_SELECT, Database, check_rows, most_rows
from lionworkbench.io.databases.drivers import DRIVERS, Driver
from lionworkbench.io.databases.rows import row_batches, rows_at_once
from lionworkbench.io.databases.stopping import LOOK_SECONDS, interrupting
from lionworkbench.io.findings import Findings

CONNECT_SECONDS = 10
_CANCEL_SECONDS = 1
# A line that has gone dead is noticed within half a minute.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


class _ServerLine:
    """A connection that another thread can cut, which ends any wait for the server."""

    def __init__(self, driver: Driver, address: Address) -> None:
        self.driver, self.address = driver, address
        self._handle: socket.socket | None = None
        self._is_cut = False

    def open(self, seconds: float, ctx: Context) -> Any:
        """Looking up a name cannot be interrupted, so it is done on a thread that can be left behind."""
        opening, deadline = Future[Any](), time.monotonic() + seconds

        def log_in() -> None:
            try:
                opening.set_result(self.driver.log_in(self.address, self._dial(seconds)))
            except Exception as error:
                opening.set_exception(error)

        threading.Thread(target=log_in, name="lionworkbench-connect", daemon=True).start()
        while not wait([opening], LOOK_SECONDS).done:
            ctx.check()
            if time.monotonic() > deadline:
                raise TimeoutError
        return opening.result()

    def _dial(self, seconds: float) -> socket.socket:
        host = self.address.host
        if host.startswith("/"):
            line = socket.socket(socket.AF_UNIX)
        else:
            line = socket.create_connection((host, self.address.port), seconds)
            line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name in filter(vars(socket).__contains__, _KEEP_ALIVE):
                # Python may know an option that the system refuses.
                with suppress(OSError):
                    line.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE[name])
        try:
            if host.startswith("/"):
                line.connect(host)
            # Encryption takes the socket over, so a copy is kept to cut it by.
            self._handle = line.dup()
            line.settimeout(None)
            if self._is_cut:
                raise TimeoutError
        except OSError:
            line.close()
            raise
        return line

    def cut(self) -> None:
        self._is_cut = True
        if self._handle is not None:
            with suppress(OSError), self._handle:
                self._handle.shutdown(socket.SHUT_RDWR)


@contextmanager
def open_server(name: str, given: Address, ctx: Context) -> Iterator["Server"]:
    driver = DRIVERS[given.system]
    address, limit = driver.completed(given), given.setting("connect_timeout")
    if not address.host:
        raise DataError(
            "The URL names no server. Give its host, or the folder of its socket as ?host=/folder."
        )
    line, link, session = _ServerLine(driver, address), None, None
    seconds = int(limit[:4]) if limit.isdecimal() and int(limit[:4]) else CONNECT_SECONDS
    try:
        try:
            link = line.open(seconds, ctx)
        except WorkbenchError:
            raise
        except Exception as error:
            raise _refusal(driver, address, error, seconds) from None
        with interrupting(line.cut, ctx), _talking(driver, address, ctx):
            session = driver.session(link)
            yield Server(name, driver, link)
    except KeyboardInterrupt:
        ctx.cancel()
        raise
    finally:
        if link is not None:
            with suppress(Exception):
                link.close()
        line.cut()
        if session is not None and ctx.cancelled:
            _cancel(driver, address, session)


def _cancel(driver: Driver, address: Address, session: int) -> None:
    """A server goes on with a query whose client has gone."""
    line = _ServerLine(driver, address)
    alarm = threading.Timer(2 * _CANCEL_SECONDS, line.cut)
    alarm.start()
    with suppress(Exception):
        link = line.open(_CANCEL_SECONDS, Context())
        driver.cancel(link, session)
        link.close()
    alarm.cancel()
    line.cut()


def _place(address: Address) -> str:
    return quoted(address.host if address.host.startswith("/") else f"{address.host}:{address.port}", 200)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__


def _refusal(driver: Driver, address: Address, error: Exception, seconds: int) -> DataError:
    # A driver that fails to say goodbye raises that, on top of what the server said.
    place, complaint = _place(address), next(filter(None, map(driver.complaint, _chain(error))), None)
    if complaint is not None and complaint.about_password:
        user = quoted(address.user)
        if address.password:
            return PasswordError(f"The server at {place} did not accept the password for the user {user}.")
        hint = " Give it, or set PGPASSWORD." if address.system == "postgresql" else ""
        return PasswordError(f"The server at {place} needs a password for the user {user}.{hint}")
    if complaint is not None:
        return DataError(f"The server at {place} refused the connection: {complaint.text}.")
    if isinstance(error, TimeoutError):
        return DataError(f"Cannot connect to the server at {place}: no answer came within {seconds} s.")
    cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
    reason = cause.strerror if isinstance(cause, OSError) else None
    if isinstance(cause, ssl.SSLCertVerificationError):
        reason = f"its certificate is not trusted ({cause.verify_message})"
    return DataError(
        f"Cannot connect to the server at {place}: {reason or 'it does not answer as expected'}."
    )


@contextmanager
def _talking(driver: Driver, address: Address, ctx: Context) -> Iterator[None]:
    from sqlalchemy.exc import DBAPIError

    try:
        yield
    except Exception as raised:
        error = raised.orig if isinstance(raised, DBAPIError) and raised.orig else raised
        ctx.check()
        if not (isinstance(error, ConnectionError) or type(error).__module__.startswith(driver.module)):
            raise
        if (complaint := driver.complaint(error)) is None:
            raise DataError(f"The connection to the server at {_place(address)} was lost.") from None
        text = f"{ONE_SELECT} The server says:" if complaint.about_writing else "The query failed:"
        raise OptionsError(f"{text} {complaint.text}.") from None


@dataclass
class Server(Database):
    name: str
    driver: Driver
    link: Any
    guesses_table = False

    def tables(self) -> Sequence[str]:
        return list(self._selects)

    @cached_property
    def _selects(self) -> dict[str, str]:
        """The query for each table and view. Those of other schemas have the schema before their name."""
        import sqlalchemy as sa

        engine = self.driver.engine(self.link)
        # In this style of parameters, a % in a name is not doubled.
        quote = type(engine.dialect)(paramstyle="named").identifier_preparer.quote_identifier
        with engine.connect() as connection:
            catalog, selects = sa.inspect(connection), dict[str, str]()
            usual = catalog.default_schema_name
            schemas = set(catalog.get_schema_names()).difference(self.driver.own_schemas)
            for schema in sorted(schemas, key=lambda schema: (schema != usual, schema)):
                names = [*catalog.get_table_names(schema), *catalog.get_view_names(schema)]
                with suppress(NotImplementedError):
                    names += catalog.get_materialized_view_names(schema)
                for name in sorted(names, key=str.casefold):
                    select = f"SELECT * FROM {quote(schema)}.{quote(name)}"
                    selects.setdefault(name if schema == usual else f"{schema}.{name}", select)
        return selects

    def read(
        self, table: str | None, request: Request, findings: Findings, ctx: Context, rows: int | None
    ) -> Iterator[RawTable]:
        select = request.options.query or "" if table is None else self._selects[table]
        if table is not None and rows is None and not request.options.sample:
            if request.limit is None:
                self._check_size(select)
            else:
                select += f" LIMIT {request.limit}"
        names, cursor = self.driver.start(self.link, select)
        fetched = self.driver.fetch(cursor, rows_at_once(len(names), request))
        yield from row_batches(names, fetched, Holds.TEXT, request, findings, ctx, rows)

    def _check_size(self, select: str) -> None:
        names, cursor = self.driver.start(self.link, f"{select} LIMIT 0")
        list(self.driver.fetch(cursor, 1))
        some = f"{select.replace('*', '1', 1)} LIMIT {most_rows(len(names)) + 1}"
        _, cursor = self.driver.start(self.link, f"SELECT count(*) FROM ({some}) AS some_rows")
        [[[found]]] = self.driver.fetch(cursor, 1)
        check_rows(found, len(names))

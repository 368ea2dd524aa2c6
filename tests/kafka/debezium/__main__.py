import gzip
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from stream_fim.kafka.local import free_port
from tests.kafka.debezium import path_of

HERE = Path(__file__).parent
TABLE = """
CREATE TABLE order_lines (
    id serial PRIMARY KEY, order_id int NOT NULL, sku text NOT NULL, quantity int NOT NULL,
    price numeric(8, 2) NOT NULL DEFAULT 2.50, sold_at timestamp NOT NULL);
CREATE PROCEDURE sell(number int, skus text[]) LANGUAGE sql AS $$
    INSERT INTO order_lines (order_id, sku, quantity, sold_at)
    SELECT number, unnest(skus), 1, timestamp '2011-03-08 12:00' + number * interval '1 minute' $$;
CALL sell(1, '{tea,jam}');
"""
CHANGES = [
    "CALL sell(2, '{tea,jam,rye}')",
    "CALL sell(3, '{tea,egg}')",
    "CALL sell(4, '{oil,egg,gin}')",
    "CALL sell(5, '{ham,cod}')",
    "UPDATE order_lines SET sku = 'oil' WHERE sku = 'rye'",
    "DELETE FROM order_lines WHERE order_id = 3 AND sku = 'egg'",
    "UPDATE order_lines SET quantity = 0 WHERE sku = 'gin'",
    "DELETE FROM order_lines WHERE order_id = 5",
    "CALL sell(6, '{fig}')",
]
# All else is at Debezium's and PostgreSQL's defaults, so a delete has only the primary key.
FORMS = {
    "enveloped": {},
    "flattened": {
        "converter.schemas.enable": "false",
        "transforms": "flat",
        "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
        "transforms.flat.delete.tombstone.handling.mode": "rewrite-with-tombstone",
    },
}


def record(form, folder, port):
    def sql(*commands, database=form):
        flags = [flag for command in commands for flag in ("-c", command)]
        address = f"postgresql://postgres@127.0.0.1:{port}/{database}"
        subprocess.run(["psql", "-qv", "ON_ERROR_STOP=1", address, *flags], check=True)

    sql(f"CREATE DATABASE {form}", database="postgres")
    sql(TABLE)
    properties = FORMS[form] | {
        "name": form,
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "database.hostname": "127.0.0.1",
        "database.port": port,
        "database.user": "postgres",
        "database.dbname": form,
        "plugin.name": "pgoutput",
        "slot.name": form,
        "topic.prefix": "shop",
    }
    (file := folder / form).write_text("".join(f"{k}={v}\n" for k, v in properties.items()))
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{folder}/jars/*", HERE / "Capture.java"]
    with subprocess.Popen([*command, file], stdout=subprocess.PIPE) as debezium:
        try:
            lines = [next(debezium.stdout)]  # The snapshot has begun.
            sql(*CHANGES)
            while b'"fig"' not in lines[-1]:
                lines.append(next(debezium.stdout))
        finally:
            debezium.kill()
    path_of(form).write_bytes(gzip.compress(b"".join(lines), mtime=0))


with ExitStack() as stack:
    folder, port = Path(stack.enter_context(TemporaryDirectory())), free_port()
    jars = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}/jars"]
    subprocess.run(["mvn", "-q", "-f", HERE / "pom.xml", *jars], check=True)
    programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # PostgreSQL will not run as root.
    if owner:
        shutil.chown(folder, "postgres")

    def run(program, *flags):
        command = [programs / program, "-D", folder / "data", *flags]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **owner)

    run("initdb", "--no-sync", "--auth=trust", "--username=postgres")
    run("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c wal_level=logical")
    stack.callback(run, "pg_ctl", "stop", "-m", "immediate")
    for form in FORMS:
        record(form, folder, port)

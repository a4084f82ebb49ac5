"""Every storage finds the same files, and lets in only those who hold its keys."""

import asyncio
import base64
import gzip
import json
import threading
from datetime import UTC, datetime, timedelta

import asyncssh
import pyarrow as pa
import pytest
import trustme
from azure.storage.blob import generate_container_sas

import writers
from http_servers import FileServer, HttpProxy
from object_servers import AZURE_KEY, BUCKET
from reading import assert_refused, on, rows, run, typed
from servers import PASSWORD, USER
from sidecar import Sidecar, isoql

PETS = pa.table({"name": ["Bo", "Rex"], "kg": [12, 30]})
PET_ROWS = [["Bo", 12], ["Rex", 30]]
NUMBERS = "SELECT n FROM t ORDER BY n"

# A web server has no way to list a folder.
listable = on("local", "s3", "azure", "sftp")


def pets(place, **settings):
    place.put("pets.csv", writers.csv(PETS))
    return place.source("pets.csv", **settings)


def put_numbers(place, *names):
    """The first file holds the number 1, the second 2, and so on."""
    for number, name in enumerate(names, 1):
        place.put(name, f"n\n{number}\n")


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def test_every_format_with_and_without_compression(place):
    files = {"pets.parquet": writers.parquet(PETS)}
    for suffix in "csv", "jsonl", "xml":
        data = getattr(writers, suffix)(PETS).encode()
        files |= {
            f"pets.{suffix}": data,
            f"pets.{suffix}.gz": gzip.compress(data),
            f"pets.{suffix}.zst": zstd(data),
        }
    for name, data in files.items():
        place.put(name, data)
    with Sidecar({name.replace(".", "_"): place.source(name) for name in files}) as sidecar:
        found = {name: sidecar.rows(f"FROM {name.replace('.', '_')} ORDER BY kg") for name in files}
    assert found == dict.fromkeys(files, PET_ROWS)


@on("local")
@pytest.mark.parametrize("compress", [gzip.compress, zstd], ids=["gzip", "zstd"])
def test_compression_is_known_by_content_and_every_member_is_read(place, compress):
    place.put("joined.csv", compress(b"n\n1\n") + compress(b"2\n") + compress(b"3\n"))
    assert rows(place.source("joined.csv"), NUMBERS) == [[1], [2], [3]]


def test_a_name_with_spaces_and_signs(place):
    name = "Q1 café+tea & 100% (final).csv"
    put_numbers(place, name)
    assert rows(place.source(name)) == [[1]]


def test_a_missing_file_is_named(place):
    pets(place)
    assert_refused(place.source("lost.csv"), "lost.csv")


@listable
def test_a_folder_is_read_to_any_depth_without_its_hidden_files(place):
    put_numbers(place, "d/a.csv", "d/deep/er/b c%20.csv", "d/.a.csv", "d/_tmp/c.csv", "d2/e.csv")
    place.put("d/_SUCCESS", "")
    for folder in "d", "d/":
        assert rows(place.source(folder), NUMBERS) == [[1], [2]]


@listable
def test_globs(place):
    put_numbers(place, "a1.csv", "a22.csv", "b1.csv", "x/a3.csv", "x/y/a4.csv", "a5.txt")
    globs = {"a*.csv": [1, 2], "?1.csv": [1, 3], "*/a*.csv": [4], "**/a?.csv": [1, 4, 5]}
    for glob, numbers in globs.items():
        assert rows(place.source(glob), NUMBERS) == [[n] for n in numbers], glob
    assert_refused(place.source("z*.csv"), "z*.csv")


@listable
def test_hive_folders_become_columns_typed_from_all_their_values(place):
    folders = [
        "year=2024/day=2024-03-09/zip=420/city=S%C3%A3o%20Paulo",
        "year=2025/day=2025-01-31/zip=00420/city=a%2Fb",
        "year=__HIVE_DEFAULT_PARTITION__/day=2025-02-01/zip=7/city=Oslo",
    ]
    for number, folder in enumerate(folders):
        place.put(f"sales/{folder}/part.parquet", writers.parquet({"n": [number]}))
    assert typed(place.source("sales"), "FROM t ORDER BY n") == (
        "n int64, year int64, day date, zip text, city text",
        [
            [0, 2024, "2024-03-09", "420", "São Paulo"],
            [1, 2025, "2025-01-31", "00420", "a/b"],
            [2, None, "2025-02-01", "7", "Oslo"],
        ],
    )


@on("local", "s3")
def test_hive_folders_of_text_files_through_a_glob(place):
    put_numbers(place, "year=2024/a.csv", "year=2025/a.csv")
    assert rows(place.source("*/*.csv"), "SELECT year, n FROM t ORDER BY n") == [
        [2024, 1],
        [2025, 2],
    ]


@listable
def test_a_namespace_has_a_table_for_each_file_or_subfolder(place, tmp_path):
    place.put("shop/pets.parquet", writers.parquet(PETS))
    place.put("shop/owners.jsonl.gz", gzip.compress(b'{"pet": "Bo", "owner": "Ann"}'))
    put_numbers(place, "shop/visits/a.csv", "shop/visits/b.csv", "shop/_draft.csv")
    place.upload(writers.delta(tmp_path / "stock", {"n": [1]}, {"n": [2]}), "shop/stock")
    with Sidecar({"shop": place.source("shop", namespace=True)}) as sidecar:
        [source] = sidecar.catalog()["sources"]
        names = sorted(".".join(table["path"]) for table in source["tables"])
        assert names == ["shop.owners", "shop.pets", "shop.stock", "shop.visits"]
        sql = "SELECT owner, kg FROM shop.pets JOIN owners ON pet = name"
        assert sidecar.rows(sql) == [["Ann", 12]]
        assert sidecar.rows("SELECT sum(n) FROM visits JOIN stock USING (n)") == [["3"]]


@on("local")
def test_a_broken_file_in_a_namespace_fails_only_its_own_queries(place):
    place.put("shop/pets.csv", writers.csv(PETS))
    place.put("shop/broken.parquet", "not Parquet")
    source = place.source("shop", namespace=True)
    assert rows(source, "FROM t.pets ORDER BY kg") == PET_ROWS
    assert_refused(source, "broken", sql="FROM t.broken")


@on("s3", "azure", "sftp", "http")
def test_the_catalog_and_the_plan_hold_no_address_or_key(place):
    with Sidecar({"t": pets(place)}) as sidecar:
        shown = json.dumps([sidecar.catalog(), sidecar.explain("FROM t")]) + sidecar.log()
    assert '"kg"' in shown
    assert not any(secret in shown for secret in (PASSWORD, AZURE_KEY, "127.0.0.1"))


@on("s3")
def test_s3_keys_from_the_environment_and_a_url_on_the_command_line(place):
    source = pets(place)
    variables = {
        "AWS_ENDPOINT_URL": source["s3"]["endpoint"],
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
    }
    done = isoql("-f", source["path"], "-q", "SELECT max(kg) FROM pets", env=variables)
    assert done.returncode == 0, done.stderr
    assert "30" in done.stdout


@on("s3")
def test_s3_keys_from_a_profile(place, tmp_path):
    source = pets(place)
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        "[default]\naws_access_key_id = other\naws_secret_access_key = wrong\n"
        f"[lake]\naws_access_key_id = {USER}\naws_secret_access_key = {PASSWORD}\n"
    )
    endpoint = source["s3"]["endpoint"]
    source["s3"] = {"endpoint": endpoint, "region": "us-east-1", "profile": "lake"}
    # Were the profile missed, the search for keys would end at this server, on loopback.
    variables = {"HOME": str(tmp_path), "AWS_METADATA_ENDPOINT": endpoint}
    assert rows(source, variables=variables) == PET_ROWS


@on("s3")
def test_s3_keys_from_variables_in_the_config(place):
    source = pets(place)
    source["s3"]["secret_access_key"] = "${LAKE_SECRET}"
    assert rows(source, variables={"LAKE_SECRET": PASSWORD}) == PET_ROWS
    assert_refused(source, "pets.csv", variables={"LAKE_SECRET": f"{PASSWORD}-old"})


@on("s3")
def test_s3_without_keys_reads_only_what_is_public(place):
    source = pets(place)
    source["s3"] = {"endpoint": source["s3"]["endpoint"], "region": "us-east-1", "anonymous": True}
    assert_refused(source, "pets.csv")
    grant = {
        "Effect": "Allow",
        "Principal": {"AWS": ["*"]},
        "Action": ["s3:GetObject"],
        "Resource": [f"arn:aws:s3:::{BUCKET}/{place.prefix}/*"],
    }
    policy = {"Version": "2012-10-17", "Statement": [grant]}
    place.server.client.set_bucket_policy(BUCKET, json.dumps(policy))
    assert rows(source) == PET_ROWS


@on("s3")
def test_an_s3_session_token_is_sent(place):
    with HttpProxy(place.server.port) as proxy:
        source = pets(place.through(proxy.port))
        source["s3"]["session_token"] = "expired-4c1d"
        assert "expired-4c1d" not in assert_refused(source, "pets.csv")
    assert {e.request_headers["x-amz-security-token"] for e in proxy.exchanges} == {"expired-4c1d"}


@on("azure")
def test_azure_by_connection_string_signature_and_data_lake_url(place):
    source = pets(place)
    assert (
        rows(source | {"azure": {"connection_string": place.server.connection_string}}) == PET_ROWS
    )

    expiry = datetime.now(UTC) + timedelta(hours=1)
    token = generate_container_sas(USER, BUCKET, AZURE_KEY, permission="rl", expiry=expiry)
    signed = {"account": USER, "endpoint": place.server.endpoint, "sas_token": token}
    assert rows(source | {"azure": signed}) == PET_ROWS

    assert rows(source | {"path": source["path"].replace("az:", "abfss:")}) == PET_ROWS


@on("azure")
def test_azure_refusals_show_no_key_or_signature(place):
    source = pets(place)
    wrong_key = base64.b64encode(b"another key").decode()
    source["azure"]["key"] = wrong_key
    assert wrong_key not in assert_refused(source, "pets.csv")

    del source["azure"]["key"]
    source["azure"]["sas_token"] = "sv=2022-11-02&sr=c&sp=rl&se=2001-01-01&sig=c2lnbmF0dXJl"
    assert "c2lnbmF0dXJl" not in assert_refused(source, "pets.csv")


@on("sftp")
def test_sftp_keys(place):
    source, keys = pets(place), place.server.folder

    def with_key(name, **more):
        return source | {"sftp": source["sftp"] | {"key_file": str(keys / name), **more}}

    assert rows(with_key("rsa")) == PET_ROWS
    assert rows(with_key("locked", key_passphrase=PASSWORD)) == PET_ROWS
    assert_refused(
        with_key("locked", key_passphrase=f"{PASSWORD}-old"), "key_passphrase", status=(1, 2)
    )
    place.server.make_key("stranger")
    assert_refused(with_key("stranger"), place.server.user)


@on("sftp")
def test_sftp_checks_the_host_key(place, tmp_path):
    source, server = pets(place), place.server
    other_key = server.make_key("other-host")
    assert_refused(source | {"sftp": source["sftp"] | {"host_key": other_key}}, "key")

    del source["sftp"]["host_key"]
    assert_refused(source, "known_hosts")

    known = tmp_path / ".ssh/known_hosts"
    known.parent.mkdir()
    known.write_text(f"[127.0.0.1]:{server.port} {server.host_key}\n")
    assert rows(source, variables={"HOME": str(tmp_path)}) == PET_ROWS

    source["sftp"]["known_hosts"] = str(known)
    server.keygen("-H", "-f", known)
    assert rows(source) == PET_ROWS
    known.write_text(f"[127.0.0.1]:{server.port} {other_key}\n")
    assert_refused(source, "key")


@pytest.fixture
def password_server(tmp_path):
    """Its port and host key. OpenSSH takes only the passwords of the machine's own accounts."""

    class Login(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == (USER, PASSWORD)

    async def listen():
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=Login,
            server_host_keys=[key],
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(tmp_path)),
        )

    key, loop = asyncssh.generate_private_key("ssh-ed25519"), asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield server.get_port(), key.export_public_key().decode().strip()
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


def test_sftp_password(tmp_path, password_server):
    port, host_key = password_server
    (tmp_path / "pets.csv").write_text(writers.csv(PETS))

    def source(login="", **sftp):
        path = f"sftp://{login}127.0.0.1:{port}/pets.csv"
        return {"type": "file", "path": path, "sftp": {"host_key": host_key, **sftp}}

    assert rows(source(user=USER, password=PASSWORD)) == PET_ROWS
    assert rows(source(f"{USER}:{PASSWORD}@")) == PET_ROWS
    assert_refused(source(user=USER, password=f"{PASSWORD}-old"), USER)
    assert_refused(source(f"{USER}:{PASSWORD}-old@"), USER)


def test_https_checks_the_authority_and_the_name(tmp_path):
    (tmp_path / "pets.parquet").write_bytes(writers.parquet(PETS))
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FileServer(tmp_path, authority) as server:
        source = {"type": "file", "path": f"https://localhost:{server.port}/pets.parquet"}
        trusting = source | {"ca_file": str(tmp_path / "ca.pem")}
        assert_refused(source, "certificate")
        by_address = source["path"].replace("localhost", "127.0.0.1")
        assert_refused(trusting | {"path": by_address}, "certificate")
        assert not server.exchanges
        assert rows(trusting) == PET_ROWS


@pytest.fixture
def web(tmp_path):
    (tmp_path / "pets.csv").write_text(writers.csv(PETS))
    (tmp_path / "pets.parquet").write_bytes(writers.parquet(PETS))
    with FileServer(tmp_path) as server:
        server.source = lambda name: {
            "type": "file",
            "path": f"http://127.0.0.1:{server.port}/{name}",
        }
        yield server


def test_http_headers_are_sent(web):
    def ask_for_login(exchange):
        if exchange.request_headers["Authorization"] != f"Bearer {PASSWORD}":
            exchange.refuse(401)

    def source(token):
        return web.source("pets.csv") | {"http": {"headers": {"Authorization": f"Bearer {token}"}}}

    web.fault = ask_for_login
    assert rows(source(PASSWORD)) == PET_ROWS
    assert_refused(source(f"{PASSWORD}-old"), "pets.csv", "401")


@pytest.mark.parametrize("name", ["pets.csv", "pets.parquet"])
def test_a_signed_link_keeps_its_query_and_hides_it(web, name):
    """Such a link is signed for GET alone."""

    def check_signature(exchange):
        if exchange.method != "GET" or not exchange.target.endswith(f"?a=b%2Fc&sig={PASSWORD}"):
            exchange.refuse(403)

    web.fault = check_signature
    assert rows(web.source(f"{name}?a=b%2Fc&sig={PASSWORD}")) == PET_ROWS
    assert_refused(web.source(f"{name}?a=b%2Fc&sig={PASSWORD}-old"), name)


@pytest.mark.parametrize("name", ["pets.csv", "pets.parquet"])
def test_a_web_server_without_ranges(web, name):
    web.ranges = False
    assert rows(web.source(name)) == PET_ROWS


def test_an_export_that_is_made_as_it_is_sent(web):
    def in_chunks(exchange):
        exchange.headers = {"transfer-encoding": "chunked"}
        exchange.body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(exchange.body), exchange.body)

    web.ranges, web.fault = False, in_chunks
    assert rows(web.source("pets.csv")) == PET_ROWS


def test_a_redirect_is_followed(web):
    def redirect(exchange):
        if exchange.target == "/latest":
            exchange.refuse(302)
            exchange.headers["location"] = "/pets.parquet"

    web.fault = redirect
    assert rows(web.source("latest")) == PET_ROWS


def test_plain_http_off_loopback_needs_a_statement(web):
    # This is no loopback address, yet it leads to the same server.
    source = {"type": "file", "path": f"http://0.0.0.0:{web.port}/pets.csv"}
    direct = {"no_proxy": "0.0.0.0", "NO_PROXY": "0.0.0.0"}
    assert_refused(source, "allow_http", status=(1, 2), variables=direct)
    assert not web.exchanges
    assert rows(source | {"allow_http": True}, variables=direct) == PET_ROWS


def test_an_unknown_scheme_or_key_is_refused():
    assert_refused({"type": "file", "path": "gopher:///a.csv"}, "sftp", status=(1, 2))
    done = run({"type": "file", "path": "a.csv", "s3": {"secret": PASSWORD}}, "SELECT 1")
    assert (done.returncode, "secret" in done.stderr) == (2, True)

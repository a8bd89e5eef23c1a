import pytest

import keepsake_client as sdk
from server import CLIENTS, dev, run


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    run(*command.split(), cwd=folder)
    return folder / "cert.pem"


@pytest.fixture(scope="module")
def secure(certificate):
    key = certificate.with_name("key.pem")
    with dev(KEEPSAKE_TLS_CERT=str(certificate), KEEPSAKE_TLS_KEY=str(key)) as server:
        yield server


def test_python_trusts_only_the_given_authority(connect, secure, certificate):
    address = f"https://{secure.grpc}"
    assert connect(address, secure.key, ca_file=certificate).get_project().name == "default"
    with pytest.raises(sdk.UnavailableError, match=r"(?i)certificate"):
        connect(address, secure.key, retries=0).get_project()


def test_typescript_trusts_only_the_given_authority(secure, certificate):
    program = f"""import {{ Keepsake }} from "keepsake-client";
        const client = new Keepsake({{ address: "https://{secure.http}", retries: 0 }});
        console.log(await client.getProject().then((it) => it.name, (error) => error.message));"""

    def node(**variables):
        env = secure.environment(**variables)
        return run(
            "node", "--input-type=module", "-e", program, cwd=CLIENTS / "typescript", env=env
        )

    assert node(NODE_EXTRA_CA_CERTS=str(certificate)) == "default\n"
    assert "certificate" in node()

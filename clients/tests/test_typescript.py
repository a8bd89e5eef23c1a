from server import CLIENTS, run


def test_the_typescript_suite(server):
    folder = CLIENTS / "typescript"
    files = sorted(folder.glob("test/*.test.js"))
    assert files
    run("node", "--test", *files, cwd=folder, env=server.environment())

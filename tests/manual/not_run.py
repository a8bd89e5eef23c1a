"""The blocks that no test here runs, by reason. Each is named by its page and a text in it."""

NOT_RUN = {
    "It needs a build": [
        ("README.md", "cargo install"),
        ("configuration.md", "cargo build"),
        ("guarantees.md", "FAULT_RUN_SECONDS"),
        ("models.md", "--test e2e providers"),
    ],
    "It is a benchmark, which needs a release build or data from elsewhere": [
        ("benchmarks.md", "--test bench"),
        ("console.md", "bench.js"),
        ("large-collections.md", "--test bench"),
        ("models.md", "embedding_speed"),
        ("recall.md", "--from-scratch"),
    ],
    "It needs a paid key, another model or another vendor's app": [
        ("mcp.md", "claude mcp add"),
        ("models.md", "export ANTHROPIC_API_KEY"),
        ("moving.md", "keepsake reembed"),
    ],
    "It needs Docker or a cluster": [
        ("operations.md", "docker build"),
        ("operations.md", "docker compose"),
        ("operations.md", "helm install"),
    ],
    "It needs a database server to drop; tests/e2e/deploy/backup.rs has the same commands": [
        ("operations.md", "pg_restore"),
    ],
    "It needs n8n; clients/n8n/test calls the same webhooks": [("n8n.md", "hook agent")],
    "It starts the server that the other examples use": [("quick-start.md", "keepsake dev")],
    "clients/test installs the packages, and runs it with them": [
        ("sdks.md", "pip install ./clients/python\n"),
        ("sdks.md", "npm pack"),
        ("sdks.md", "keepsake = Keepsake()"),
        ("sdks.md", "InvalidArgumentError"),
        ("sdks.md", "AsyncKeepsake"),
        ("sdks.md", "new Keepsake()"),
        ("sdks.md", "KeepsakeError"),
        ("sdks.md", "openai_agent.py"),
    ],
    "It is a diagram, a formula or a sample of output": [
        ("architecture.md", "job stream"),
        ("memories.md", "utility ="),
        ("recall.md", "<keepsake_memory>"),
    ],
}

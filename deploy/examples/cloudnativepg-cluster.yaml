# PostgreSQL for the chart, run by the CloudNativePG operator. It goes with
# cloudnativepg-values.yaml. The operator's standard image includes pgvector.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: keepsake-db
spec:
  instances: 3
  storage:
    size: 100Gi
  bootstrap:
    initdb:
      database: keepsake
      owner: owner
      # Only a superuser may create the extension.
      postInitApplicationSQL: [CREATE EXTENSION vector]
  certificates:
    # The pooler shows the cluster's certificate.
    serverAltDNSNames: [keepsake-db-pooler]
  managed:
    roles:
      # The migration creates the services' roles.
      - { name: owner, login: true, createrole: true }
  postgresql:
    # A failover must lose no acknowledged write or erasure.
    synchronous: { method: any, number: 1 }
    parameters:
      # Statements and the details of errors can quote what users said.
      log_min_error_statement: panic
      log_error_verbosity: terse
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata:
  name: keepsake-db-pooler
spec:
  cluster:
    name: keepsake-db
  instances: 2
  type: rw
  pgbouncer:
    poolMode: transaction
    parameters:
      default_pool_size: "40"
      max_client_conn: "2000"
      max_prepared_statements: "200"

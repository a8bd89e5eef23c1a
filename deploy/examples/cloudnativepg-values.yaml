# The chart's values for cloudnativepg-cluster.yaml. In the Secret "keepsake", database-url is
# postgresql://keepsake:PASSWORD@keepsake-db-pooler/keepsake, and database-password is PASSWORD.
migration:
  # The operator makes this Secret. It leads to the primary, past the pooler.
  ownerUrl: { name: keepsake-db-app, key: uri }

database:
  ca: { name: keepsake-db-ca, key: ca.crt }

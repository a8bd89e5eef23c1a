# The chart holds no secret. {name, key} refers to a key of a Secret in the release's namespace.

image:
  # Build deploy/Dockerfile, and push it to where your cluster pulls from.
  repository: keepsake
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

database:
  # As the login migration.serviceRole. It may lead to a pooler.
  url: { name: keepsake, key: database-url }
  # The authority of PostgreSQL's certificate. With a name, the connection is verified.
  ca: { name: "", key: ca.crt }

redis:
  url: { name: keepsake, key: redis-url }
  cluster: false

# Runs before each install and upgrade. Only this job is given the owner's login.
migration:
  enabled: true
  # As the database's owner, and not through a pooler.
  ownerUrl: { name: keepsake, key: database-owner-url }
  # The unprivileged login to create for the services.
  serviceRole: keepsake
  servicePassword: { name: keepsake, key: database-password }
  resources:
    requests: { cpu: 100m, memory: 64Mi }
    limits: { memory: 256Mi }

# Variables for all pods, from docs/configuration.md and docs/models.md. They win over the chart's.
settings:
  # With both services at maxReplicas, this keeps below PostgreSQL's usual 100 connections.
  KEEPSAKE_DATABASE_POOL: 8
# Secrets whose keys become variables of both services, such as ANTHROPIC_API_KEY.
secretSettings: []

# "[::]" in an IPv6 cluster.
listenAddress: 0.0.0.0

# A kubernetes.io/tls Secret for each end of the job stream, both with the authority in ca.crt.
# The writer's certificate must name its Service: RELEASE-writer.NAMESPACE.svc.
mutualTls:
  gatewaySecret: ""
  writerSecret: ""

gateway:
  # An admin key of the project "default". With no name, make keys with `keepsake project`.
  apiKey: { name: keepsake, key: api-key }
  # A kubernetes.io/tls Secret, to serve gRPC and HTTP over TLS.
  tlsSecret: ""
  service:
    type: ClusterIP
    annotations: {}
  ports: { grpc: 50051, http: 8420, metrics: 9464 }
  settings: {}
  # Threads follow the CPU limit, and the index cache takes 40% of the memory limit.
  resources:
    requests: { cpu: "1", memory: 2Gi }
    limits: { cpu: "2", memory: 2Gi }
  # With autoscaling, the fewest.
  replicas: 2
  autoscaling: { enabled: true, maxReplicas: 6, cpuPercent: 70 }
  maxUnavailable: 1
  # A stopping pod serves on for pauseSeconds, until it has left every load balancer. Then open
  # work gets up to drainSeconds, which is as long as a reply may take.
  pauseSeconds: 5
  drainSeconds: 180
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

writer:
  ports: { grpc: 50052, metrics: 9464 }
  settings: {}
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { cpu: "2", memory: 1Gi }
  replicas: 2
  autoscaling: { enabled: true, maxReplicas: 4, cpuPercent: 70 }
  # With a Prometheus URL, KEDA scales the writers on the queue instead of on CPU.
  keda:
    prometheusUrl: ""
    # For each lane, the due and running jobs that call for one writer.
    jobsPerWriter: { quick: 100, model: 16 }
  maxUnavailable: 1
  pauseSeconds: 5
  drainSeconds: 20
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Writers take calls from this release's gateways alone. The lists are of NetworkPolicy peers.
networkPolicy:
  enabled: true
  # Who may call the gateway: the pods of its namespace. Add your ingress controller.
  clients:
    - podSelector: {}
  # Who may read metrics.
  scrapers:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Egress rules. With any, the services reach only these, DNS and the writers.
  egress: []

monitoring:
  # A PodMonitor and a PrometheusRule, for the Prometheus operator.
  operator: false
  # A ConfigMap, for Grafana's sidecar.
  dashboard: false
  labels: {}

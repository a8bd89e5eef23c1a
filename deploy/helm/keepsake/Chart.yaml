apiVersion: v2
name: keepsake
description: Long-term memory for AI chat and agents
type: application
version: 0.1.0
appVersion: 0.1.0
# The first with the sleep action, which the pods use before they stop.
kubeVersion: ">=1.30.0-0"

version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_RPC
    - COMMENT_SERVICE
  except:
    # The services are named ChatGateway and MemoryWriter.
    - SERVICE_SUFFIX
  ignore_only:
    # ChatStream takes the same request as Chat.
    RPC_REQUEST_RESPONSE_UNIQUE:
      - proto/keepsake/v1/gateway.proto
    RPC_REQUEST_STANDARD_NAME:
      - proto/keepsake/v1/gateway.proto
breaking:
  use:
    - WIRE_JSON

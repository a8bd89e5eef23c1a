"""A flaky gRPC proxy. Each call meets the next of its `faults`, or none."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import grpc
from google.rpc import error_details_pb2, status_pb2


class Proxy(grpc.GenericRpcHandler):
    def __init__(self, upstream):
        self.faults, self.requests = [], []
        self._upstream = grpc.insecure_channel(upstream)
        self._server = grpc.server(ThreadPoolExecutor(4), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def stop(self):
        self._server.stop(None).wait()
        self._upstream.close()

    def service(self, call):
        # On the wire, a unary answer is a stream of one.
        def forward(request, context):
            self.requests.append(request)
            metadata = [pair for pair in call.invocation_metadata if pair.key == "authorization"]

            def answers():
                upstream = self._upstream.unary_stream(call.method)(request, metadata=metadata)
                context.add_callback(upstream.cancel)
                return upstream

            yield from self.faults.pop(0)(answers, context) if self.faults else answers()

        return grpc.unary_stream_rpc_method_handler(forward)


def lose_answer(answers, context):
    list(answers())
    context.abort(grpc.StatusCode.UNAVAILABLE, "the answer was lost")


def cut_after(messages, code=grpc.StatusCode.UNAVAILABLE):
    def fault(answers, context):
        yield from islice(answers(), messages)
        context.set_code(code)

    return fault


def hang(_, context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()
    return []


def refuse(code, reason, seconds=0):
    def fault(_, context):
        status = status_pb2.Status(code=code.value[0])
        status.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason))
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": seconds}))
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        context.abort(code, "refused")

    return fault

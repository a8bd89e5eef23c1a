"""The two clients: a method for each call, and an iterator for each that has pages."""

import re
from collections.abc import Iterator

from .annotations import IMPORTS, accepted, docstring, element, identifier
from .contract import Contract, Method

PREAMBLE = """from .._async import AsyncClient
from .._call import Rpc
from .._sync import Client
from . import types
"""


def clients(contract: Contract) -> str:
    lines = [IMPORTS, PREAMBLE]
    for method in contract.methods:
        reads = contract.only_reads(method)
        answer = f"types.{method.output_type.name}"
        lines.append(f"_{method.name} = Rpc({method.name!r}, {answer}, only_reads={reads})")
    for prefix in "", "Async":
        lines.append(f"\n\nclass {prefix}Keepsake({prefix}Client):")
        lines.append(f"    {docstring('Every call of Keepsake. Make one client, and share it.')}")
        for method in contract.methods:
            lines += _methods(contract, method, prefix)
    return "\n".join(lines) + "\n"


def _methods(contract: Contract, method: Method, prefix: str) -> Iterator[str]:
    if method.client_streaming:
        raise NotImplementedError(f"{method.name} streams its requests")
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()
    answer = f"types.{method.output_type.name}"

    def generator(item: str) -> str:
        return (
            f"abc.AsyncGenerator[{item}, None]" if prefix else f"abc.Generator[{item}, None, None]"
        )

    if method.server_streaming:
        yield _method(
            contract, method, f"def {identifier(name)}", generator(answer), "self._stream("
        )
    elif prefix:
        yield _method(
            contract, method, f"async def {identifier(name)}", answer, "await self._unary("
        )
    else:
        yield _method(contract, method, f"def {identifier(name)}", answer, "self._unary(")

    if "next_page_token" in method.output_type.fields_by_name:
        rows = next(field for field in method.output_type.fields if field.is_repeated)
        head, returns = f"def iter_{name.removeprefix('list_')}", generator(element(rows, "types."))
        body = f"self._rows({identifier(rows.name)!r}, "
        yield _method(contract, method, head, returns, body, " Goes through every page.")


def _method(
    contract: Contract, method: Method, head: str, returns: str, body: str, remark: str = ""
) -> str:
    parameters, notes, request = "", "", []
    for field in method.input_type.fields:
        name, default = identifier(field.name), "" if contract.is_required(field) else " = None"
        parameters += f"        {name}: {accepted(contract, field, 'types.')}{default},\n"
        request.append(f"{name!r}: {name}")
        if comment := contract.comment(field):
            notes += f"            {name}: {comment}\n"
    notes += "            timeout: The seconds that the call may take, with its retries.\n        "
    summary = contract.comment(method) + remark
    documentation = docstring(f"{summary}\n\n        Args:\n{notes}")
    return f"""
    {head}(
        self,
        *,
{parameters}        timeout: float | None = None,
    ) -> {returns}:
        {documentation}
        return {body}_{method.name}, {{{", ".join(request)}}}, timeout)"""

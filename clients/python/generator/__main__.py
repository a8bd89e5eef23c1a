from pathlib import Path

from .clients import clients
from .contract import Contract
from .messages import messages

PACKAGE = Path(__file__).resolve().parent.parent
HEADER = "# Generated from the contract when the package is built. Do not edit.\n"

contract = Contract(PACKAGE.parent.parent / "proto")
folder = PACKAGE / "src/keepsake_client/generated"
folder.mkdir(exist_ok=True)
for name, code in {
    "__init__": "",
    "descriptors": f"DESCRIPTORS = {contract.descriptors!r}\n",
    "types": messages(contract),
    "clients": clients(contract),
}.items():
    (folder / f"{name}.py").write_text(HEADER + code, encoding="utf-8")

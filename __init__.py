"""Hand coding work to AI agents in parallel lanes; nothing lands until two keys turn.

The commands, their JSON and the MCP tools are the public interface. In Python, only
`__version__` is public.
"""

__version__ = "0.1.0"

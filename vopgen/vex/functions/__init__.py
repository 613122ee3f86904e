"""VEX's functions and operators, a family to a module. `signatures.py` says how to declare one."""

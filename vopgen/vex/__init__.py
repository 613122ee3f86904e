"""The VEX front end: text, tokens, a syntax tree, a typed tree, and then the same IR and library as the nodes.

    tokens, preprocessor, parser (grammar.lark, tables) -> syntax
    checker, expressions, overloads, scope              -> typed
    snippets, statements, evaluation, state             -> IR

`functions/` holds the functions and operators, and `signatures.py` says how to add one.
"""

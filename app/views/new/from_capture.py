"""Starting from what a program really asks, in any language."""

import streamlit as st

from views.new import from_file


def draw() -> None:
    st.markdown(
        "Run your program under `batteries capture`, with your own command after the `--`. It works as usual, with its "
        "own key, and each request and answer is written to a file. The key is never stored."
    )
    st.code("batteries capture --out capture.jsonl -- python my_program.py", language="bash", wrap_lines=True)
    st.caption("No key? Add `--local` before the `--`, and a small model on this machine answers. It is not Jev.")
    st.markdown("Then upload `capture.jsonl`. It gives you the battery, the records and a first run.")
    from_file.draw()

"""Runs Streamlit with pauses before and during each rerun: `python slowed.py SECONDS run app/main.py …`."""

import random
import sys
import time

import streamlit as st
from streamlit.web import cli

from batteries.store import versions


def paused(function, seconds, chance):
    def slowly(*arguments, **options):
        time.sleep(seconds * chance.uniform(0.5, 1.5))
        return function(*arguments, **options)

    return slowly


if __name__ == "__main__":
    seconds, chance = float(sys.argv.pop(1)), random.Random(0)
    # Before anything is drawn, with the page half drawn, and in the middle of an action.
    st.set_page_config = paused(st.set_page_config, seconds / 2, chance)
    st.title = paused(st.title, seconds / 2, chance)
    versions.save = paused(versions.save, seconds / 4, chance)
    cli.main(prog_name="streamlit")

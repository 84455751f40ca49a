"""A folder for each page. Its `page.py` is the script that Streamlit runs, and the rest are its parts."""

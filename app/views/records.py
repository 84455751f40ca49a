from ui import page

page.start("records", "")

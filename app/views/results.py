from ui import page

page.start("results", "")

from ui import page

page.start("labels", "")

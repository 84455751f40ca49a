from ui import page

page.start("tune", "")

from ui import page

page.start("mistakes", "")

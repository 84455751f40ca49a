from ui import page

page.start("thresholds", "")

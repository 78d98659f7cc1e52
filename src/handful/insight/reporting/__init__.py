"""The report on a sheet: its sections as data, and the page, slides and workbook that show them."""

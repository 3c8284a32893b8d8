"""From files, archives and workbooks to sheets of cells."""

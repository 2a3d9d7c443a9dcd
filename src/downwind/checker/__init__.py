"""Reading a DAGs folder for what will not work in Downwind, and for the classic mistakes. It runs no user code."""

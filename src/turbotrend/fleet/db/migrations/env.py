"""Alembic runs this. Its connection is inside a transaction, so a migration is done whole or not at all."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True, transactional_ddl=True)
context.run_migrations()

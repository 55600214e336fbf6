"""The jobs that talk to MLflow and Label Studio."""

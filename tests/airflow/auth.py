"""Airflow's simple auth manager has no per-DAG permissions. This one has a single rule."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class SecretIsForAdmin(SimpleAuthManager):
    def is_authorized_dag(self, *, user, details=None, **request):
        if details and details.id == "psi_secret" and user.username != "admin":
            return False
        return super().is_authorized_dag(user=user, details=details, **request)

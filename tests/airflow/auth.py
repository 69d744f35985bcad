"""Airflow's simple auth manager has no per-DAG permissions. This one has a table of them."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager

#: Who else may read a DAG, beside the admin, and who may edit it.
READERS = {"psi_secret": ()}
EDITORS = {"psi_card_score": ("oncall",)}


class PerDag(SimpleAuthManager):
    def is_authorized_dag(self, *, method, user, details=None, **request):
        if details and details.id and user.username != "admin":
            everyone = [user.username]
            allowed = (
                READERS.get(details.id, everyone)
                if method == "GET"
                else EDITORS.get(details.id, ())
            )
            return user.username in allowed
        return super().is_authorized_dag(method=method, user=user, details=details, **request)

"""Routes that show how callbacks' deliveries stand."""

from modelblame_service.api.jobs import add_job_routes
from modelblame_service.api.routing import Routes
from modelblame_service.integrations import callbacks

routes = Routes("callbacks")
add_job_routes(routes, "callback", callbacks.CallbackJob, callbacks.describe, "admin")

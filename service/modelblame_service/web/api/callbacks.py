"""Routes that show how callbacks' deliveries stand."""

from modelblame_service.integrations import callbacks
from modelblame_service.web.api.jobs import add_job_routes
from modelblame_service.web.api.routing import Routes

routes = Routes("callbacks")
add_job_routes(routes, "callback", callbacks.CallbackJob, callbacks.describe, "admin")

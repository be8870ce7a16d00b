package io.kerf.controller.webhook.server;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.ManagedFields;
import java.io.IOException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Speaks {@code admission.k8s.io/v1} for one decision. */
record ReviewHandler(Function<AdmissionRequest, AdmissionResponse> decision) implements HttpHandler {
    /** An update carries two objects, and the API server takes none above 3 MiB. */
    static final int MAX_BYTES = 7 << 20;

    static final int MAX_DEPTH = 200;

    private static final Logger LOG = LoggerFactory.getLogger(ReviewHandler.class);
    private static final JsonMapper JSON = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
            .build());

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] body = exchange.getRequestBody().readNBytes(MAX_BYTES + 1);
            if (body.length > MAX_BYTES) {
                fail(exchange, HTTP_ENTITY_TOO_LARGE, "a review may have at most %d bytes".formatted(MAX_BYTES));
                return;
            }
            JsonNode request;
            try {
                request = JSON.readTree(body).path("request");
            } catch (JacksonException e) {
                fail(exchange, HTTP_BAD_REQUEST, "a review must be JSON, nested at most %d deep".formatted(MAX_DEPTH));
                return;
            }
            if (!request.path("uid").isString()
                    || !(request.path("object").isObject()
                            || request.path("oldObject").isObject())) {
                fail(exchange, HTTP_BAD_REQUEST, "a review must have request.uid and an object");
                return;
            }
            answer(exchange, request);
        }
    }

    private void answer(HttpExchange exchange, JsonNode request) throws IOException {
        var review = new AdmissionRequest(
                request.path("namespace").asString(""),
                request.at("/userInfo/username").asString(""),
                request.path("dryRun").asBoolean(false),
                request.path("object"),
                request.path("oldObject"));
        AdmissionResponse decided;
        try {
            decided = ManagedFields.release(review.object(), decision.apply(review));
        } catch (RuntimeException e) {
            // An error rather than a denial, so that the webhook's failure policy decides.
            LOG.error("Cannot review {} in namespace {}", exchange.getRequestURI(), review.namespace(), e);
            fail(exchange, HTTP_INTERNAL_ERROR, "kerf-controller could not review the object; see its log");
            return;
        }
        send(exchange, HTTP_OK, "application/json", JSON.writeValueAsBytes(response(request.path("uid"), decided)));
    }

    private static JsonNode response(JsonNode uid, AdmissionResponse decided) {
        ObjectNode review =
                JSON.createObjectNode().put("apiVersion", "admission.k8s.io/v1").put("kind", "AdmissionReview");
        ObjectNode response = review.putObject("response").set("uid", uid);
        response.put("allowed", decided instanceof AdmissionResponse.Allowed);
        switch (decided) {
            case AdmissionResponse.Denied(String message) ->
                response.putObject("status").put("code", HTTP_FORBIDDEN).put("message", message);
            case AdmissionResponse.Allowed(var warnings, var changes) -> {
                warnings.forEach(response.putArray("warnings")::add);
                if (!changes.isEmpty()) {
                    ArrayNode patch = JSON.createArrayNode();
                    changes.forEach(change -> patch.addObject()
                            .put("op", "add")
                            .put("path", change.path())
                            .set("value", change.value()));
                    response.put("patchType", "JSONPatch").put("patch", JSON.writeValueAsBytes(patch));
                }
            }
        }
        return review;
    }

    private static void fail(HttpExchange exchange, int status, String message) throws IOException {
        send(exchange, status, "text/plain; charset=utf-8", message.getBytes(UTF_8));
    }

    private static void send(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}

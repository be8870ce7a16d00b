package io.kerf.controller.slices;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.kerf.kube.runtime.PerformsIo;
import java.util.concurrent.ExecutionException;

/** Stores slices, and asks for only their metadata in return. The watch brings the rest, of 130 KB each. */
@PerformsIo
record SliceClient(KubernetesClient client) {
    private static final String SLICES = "/apis/resource.k8s.io/v1/resourceslices";
    private static final String JSON = "application/json";
    private static final String METADATA = JSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + JSON;

    private record Answer(ObjectMeta metadata) {}

    ObjectMeta create(ResourceSlice slice) {
        return send("POST", SLICES, slice);
    }

    ObjectMeta update(ResourceSlice slice) {
        return send("PUT", SLICES + "/" + slice.getMetadata().getName(), slice);
    }

    void delete(ResourceSlice slice) {
        client.resources(ResourceSlice.class)
                .withName(slice.getMetadata().getName())
                .delete();
    }

    private ObjectMeta send(String method, String path, ResourceSlice slice) {
        HttpRequest request = client.getHttpClient()
                .newHttpRequestBuilder()
                .uri(URLUtils.join(client.getMasterUrl().toString(), path))
                .header("Accept", METADATA)
                .timeout(client.getConfiguration().getRequestTimeout(), MILLISECONDS)
                .method(method, JSON, SliceJson.text(slice))
                .build();
        String failure = "%s of ResourceSlice %s failed: "
                .formatted(method, slice.getMetadata().getName());
        try {
            HttpResponse<String> response =
                    client.getHttpClient().sendAsync(request, String.class).get();
            if (!response.isSuccessful()) {
                throw new KubernetesClientException(
                        failure + response.code() + " " + response.body(), response.code(), null);
            }
            return client.getKubernetesSerialization()
                    .unmarshal(response.body(), Answer.class)
                    .metadata();
        } catch (ExecutionException e) {
            throw new KubernetesClientException(failure + e.getCause(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new KubernetesClientException(failure + e, e);
        }
    }
}

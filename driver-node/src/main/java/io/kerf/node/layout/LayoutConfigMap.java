package io.kerf.node.layout;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.node.cluster.ConfigFiles;
import io.kerf.node.cluster.Watch;
import io.kerf.node.layout.LayoutPlanner.Definitions;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The administrator's file of layouts, in its ConfigMap. It is watched from the first time that it is needed. */
final class LayoutConfigMap implements AutoCloseable {
    static final String KEY = "config.yaml";

    private static final Definitions NONE = new Definitions(List.of(), null);

    private final KubernetesClient client;
    private final LayoutSettings settings;
    private final String name;
    private final Runnable onChange;
    private volatile @Nullable Watch<ConfigMap> watch;
    private String version = "";
    private Definitions definitions = NONE;

    LayoutConfigMap(KubernetesClient client, LayoutSettings settings, Runnable onChange) {
        this.client = client;
        this.settings = settings;
        this.name = settings.qualified(settings.configMap());
        this.onChange = onChange;
    }

    /** Empty if the API server has not told by the deadline. Used by one thread. */
    Optional<Definitions> read(Deadline deadline) throws AdapterException {
        if (name.isEmpty()) {
            return Optional.of(NONE);
        }
        Watch<ConfigMap> started = watch;
        if (started == null) {
            started = new Watch<>(client.configMaps()
                    .inNamespace(settings.namespace())
                    .withName(name)
                    .runnableInformer(0));
            watch = started;
            started.startOnAnyChange(onChange);
        }
        if (!started.awaitSync(deadline)) {
            return Optional.empty();
        }
        List<ConfigMap> found = started.list();
        return Optional.of(found.isEmpty() ? NONE : parsed(found.getFirst()));
    }

    private Definitions parsed(ConfigMap map) throws AdapterException {
        if (!map.getMetadata().getResourceVersion().equals(version)) {
            definitions = parse(map);
            version = map.getMetadata().getResourceVersion();
        }
        return definitions;
    }

    /** kubectl names the key after the file, so an only key may have any name. */
    private Definitions parse(ConfigMap map) throws AdapterException {
        Map<String, String> files = ConfigFiles.of(map);
        String key = files.size() == 1 ? files.keySet().iterator().next() : KEY;
        String text = files.get(key);
        String where = "the ConfigMap %s/%s".formatted(settings.namespace(), name);
        if (text == null) {
            return new Definitions(List.of(), "%s has no key %s".formatted(where, KEY));
        }
        try {
            return new Definitions(settings.scheme().read(text), null);
        } catch (InvalidFileException e) {
            return new Definitions(List.of(), "%s in %s, %s".formatted(key, where, e.getMessage()));
        }
    }

    @Override
    public void close() {
        Watch<ConfigMap> started = watch;
        if (started != null) {
            started.close();
        }
    }
}

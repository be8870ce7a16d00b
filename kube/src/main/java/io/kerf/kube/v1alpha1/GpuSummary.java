package io.kerf.kube.v1alpha1;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Slot;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A GPU in the columns of {@code kubectl get}, which can only show a field as it is.
 *
 * @param layout see {@link GpuMap}
 * @param namespaces those of the holders, such as {@code research(2),web(1)}; absent while there is none
 * @param claims the holders, in the order of the layout; absent while there is none
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record GpuSummary(
        String layout,
        @Nullable String namespaces,
        @Nullable String claims) {
    private static final int MOST_NAMESPACES = 3;
    private static final int MOST_CLAIMS = 8;

    static GpuSummary of(Capabilities capabilities, CurrentState state, List<Holder> holders) {
        // A device plugin learns whose pod it has served only later.
        List<Holder> named =
                holders.stream().filter(holder -> !holder.claim().isEmpty()).toList();
        List<String> claims = named.stream()
                .sorted(Comparator.comparingInt(GpuSummary::start).thenComparing(Holder::claim))
                .map(holder -> holder.namespace() + "/" + holder.claim())
                .distinct()
                .toList();
        List<String> namespaces = named.stream()
                .collect(Collectors.groupingBy(
                        Holder::namespace, TreeMap::new, Collectors.mapping(Holder::claim, Collectors.toSet())))
                .entrySet()
                .stream()
                .map(each -> each.getKey() + "(" + each.getValue().size() + ")")
                .toList();
        return new GpuSummary(
                GpuMap.draw(capabilities, state, holders),
                list(namespaces, MOST_NAMESPACES),
                list(claims, MOST_CLAIMS));
    }

    private static int start(Holder holder) {
        return Optional.ofNullable(holder.device().hardware().slot())
                .map(Slot::start)
                .orElse(0);
    }

    private static @Nullable String list(List<String> items, int most) {
        if (items.size() > most) {
            return String.join(",", items.subList(0, most)) + ",+" + (items.size() - most);
        }
        return items.isEmpty() ? null : String.join(",", items);
    }
}

package io.kerf.controller.slices;

import static io.kerf.api.device.DeviceName.exclusive;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.rule;
import static io.kerf.controller.Snapshots.tainted;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class CopiedTaintsTest {
    /** Anything that the API server would add or drop would have the slice written again and again. */
    @Test
    void aDeviceHasItsCopiesAsTheApiServerStoresThem() {
        Gpu gpu = tainted(
                        node(H100, 1),
                        rule("a", exclusive(whole(0)), "a:NoSchedule"),
                        rule("b", exclusive(whole(0)), "b=c:NoExecute"))
                .getFirst();

        for (DeviceName device : List.of(exclusive(slot(0, "1g.10gb", 0)), new DeviceName(whole(0), Strategy.MPS))) {
            JsonNode encoded = JsonMapper.shared().valueToTree(UnpublishedDevice.of(gpu, device));
            assertThat(encoded.path("taints")).isEqualTo(Fixtures.yaml("""
                ---
                taints:
                  - {key: b, value: c, effect: NoExecute, timeAdded: "1970-01-01T00:00:00Z"}
                  - {key: a, effect: NoSchedule, timeAdded: "1970-01-01T00:00:00Z"}
                """).path("taints"));
        }
    }
}

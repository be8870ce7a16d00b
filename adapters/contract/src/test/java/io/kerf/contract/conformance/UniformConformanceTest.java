package io.kerf.contract.conformance;

import static io.kerf.contract.FullAdapter.CARD;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.cdi.ContainerEdits;
import io.kerf.contract.FullAdapter;
import io.kerf.contract.WithSocket;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome.Verdict;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The contract for a GPU that a mode cuts. */
class UniformConformanceTest extends WithSocket {
    private static final Profile QUARTER = profile("1g.5gb", 1, 0, 1, 2, 3);
    private static final Profile HALF = profile("2g.10gb", 2, 0, 2);

    private static Profile profile(String name, int size, Integer... starts) {
        return new Profile(ProfileName.of(name), size * 5120L, size, size, List.of(starts), List.of(), 0);
    }

    private static class Uniform extends FullAdapter {
        volatile List<Profile> profiles = List.of(QUARTER, HALF);

        Uniform cutInto(Profile profile) {
            partitioned.add(CARD);
            partitions.clear();
            profile.starts().forEach(start -> partitions.add(new DeviceId(CARD, new Slot(profile.name(), start))));
            return this;
        }

        @Override
        public Card inspect(PciAddress card) throws AdapterException {
            Card plain = super.inspect(card);
            var support = new Capabilities.PartitionSupport(profiles, true);
            var model = new Capabilities("Even", "E", "Zap", null, 20480, support, List.of(Strategy.TIME_SLICING), 0);
            return new Card(plain.uuid(), "1", model, "ring", plain.partitioned(), null, plain.partitions());
        }

        @Override
        public void setUniformPartitions(PciAddress card, ProfileName name) throws AdapterException {
            changes.add("mode " + name);
            if (name == null) {
                partitioned.clear();
                partitions.clear();
            } else {
                cutInto(inspect(card)
                        .capabilities()
                        .profile(name)
                        .orElseThrow(() -> new AdapterException(Reason.UNSUPPORTED, "no mode gives " + name)));
            }
        }
    }

    @Test
    void everyModeIsTriedAndTheFirstComesBack() throws IOException, AdapterException {
        Uniform adapter = new Uniform().cutInto(HALF);
        assertThat(failures(adapter, Mode.ALLOW_CHANGES)).isEmpty();

        assertThat(adapter.changes).containsSubsequence("mode 1g.5gb", "mode null", "mode 2g.10gb");
        assertThat(adapter.changes).noneMatch(change -> change.contains("Partition"));
        Card now = remote.inspect(CARD);
        assertThat(now.capabilities().partitionsUniformly()).isTrue();
        assertThat(now.partitions()).map(Partition::slot).containsExactlyInAnyOrderElementsOf(now.slotsOfMode());
        assertThat(now.slotsOfMode()).containsExactly(new Slot(HALF.name(), 0), new Slot(HALF.name(), 2));
    }

    @Test
    void aPartitionedGpuMayBeUnableToBeWhole() throws IOException {
        Uniform adapter = new Uniform() {
            @Override
            public void setUniformPartitions(PciAddress card, ProfileName name) throws AdapterException {
                super.setUniformPartitions(card, name == null ? ProfileName.of("4g.20gb") : name);
            }
        };
        assertThat(failures(adapter.cutInto(QUARTER), Mode.ALLOW_CHANGES)).isEmpty();
    }

    @Test
    void aSwitchThatChangesNothingFails() throws IOException {
        Uniform adapter = new Uniform() {
            @Override
            public void setUniformPartitions(PciAddress card, ProfileName name) {}
        };
        assertThat(failures(adapter, Mode.ALLOW_CHANGES))
                .contains("the call succeeded", "the switch succeeded, but the GPU is in another mode");
    }

    @Test
    void partitionsWithTheSameEditsFailWithoutAChange() throws IOException {
        Uniform adapter = new Uniform() {
            @Override
            public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
                super.deviceEdits(device);
                return env("DEVICE=all");
            }
        };
        assertThat(failures(adapter.cutInto(HALF), Mode.READ_ONLY))
                .singleElement()
                .asString()
                .contains("another's edits");
        assertThat(adapter.changes).isEmpty();
    }

    @Test
    void theNodeRefusesWhatNoModeCouldBe() throws IOException {
        Uniform adapter = new Uniform().cutInto(HALF);
        serve(adapter);

        adapter.partitions.add(new DeviceId(CARD, new Slot(QUARTER.name(), 3)));
        assertFails(Reason.FAILED, () -> remote.inspect(CARD)).withMessageContaining("must all have one profile");
        adapter.cutInto(QUARTER).profiles = List.of(HALF);
        assertFails(Reason.FAILED, () -> remote.inspect(CARD)).withMessageContaining("is in no profile");
        adapter.profiles = List.of(QUARTER, profile("2g.10gb", 2, 0, 1));
        assertFails(Reason.FAILED, () -> remote.inspect(CARD)).withMessageContaining("no starts that overlap");
    }

    private List<String> failures(Uniform adapter, Mode mode) throws IOException {
        serve(adapter);
        return new Conformance(socket, mode, Conformance.TIMEOUT)
                .run(List.of(CARD)).stream()
                        .filter(outcome -> outcome.verdict() == Verdict.FAIL)
                        .map(Outcome::detail)
                        .toList();
    }
}

package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.dense;
import static io.mxbridge.dl4j.Nets.fit;
import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.hashLayers;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.table;
import static io.mxbridge.dl4j.Nets.twoLayers;
import static io.mxbridge.dl4j.Nets.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.dl4j.Nets.Kind;
import io.mxbridge.internal.LiveRate;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.InvalidFileException;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowingConsumer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.nn.conf.constraint.MaxNormConstraint;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;
import org.deeplearning4j.util.ModelSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.dataset.ViewIterator;
import org.nd4j.linalg.learning.config.Adam;

class SavingTest {
    @TempDir
    Path folder;

    /** The other JVM: takes steps 3 to 5 on each network that it is given, and saves it again. */
    public static void main(String[] zips) throws IOException {
        for (String zip : zips) {
            Model net = MxNetworks.load(Path.of(zip));
            fit(net, 3, 6);
            MxNetworks.save(net, Path.of(zip));
        }
    }

    @Test
    void aNewJvmResumesWhatWasSavedBetweenStepsOrByAListener() throws Exception {
        Map<Path, double[]> expected = new LinkedHashMap<>();
        for (MxOptimizer optimizer : Nets.optimizers()) {
            for (Kind kind : Kind.values()) {
                for (Supplier<Layer[]> layers : List.<Supplier<Layer[]>>of(Nets::twoLayers, Nets::hashLayers)) {
                    double[] unbroken = fit(kind.of(settings(optimizer), layers.get()), 0, 6);
                    Path byListener = folder.resolve(expected.size() + "-listener.zip");
                    Path betweenSteps = folder.resolve(expected.size() + ".zip");
                    Model net = kind.of(settings(optimizer), layers.get());
                    net.setListeners(afterThirdStep(model -> MxNetworks.save(model, byListener)));
                    fit(net, 0, 3);
                    MxNetworks.save(net, betweenSteps);
                    assertThat(fit(net, 3, 6)).isEqualTo(unbroken);
                    expected.put(byListener, unbroken);
                    expected.put(betweenSteps, unbroken);
                }
            }
        }

        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SavingTest.class.getName()));
        expected.keySet().forEach(zip -> command.add(zip.toString()));
        Process other = new ProcessBuilder(command).redirectErrorStream(true).start();
        String printed = new String(other.getInputStream().readAllBytes());
        assertThat(other.waitFor()).as(printed).isZero();

        for (Map.Entry<Path, double[]> each : expected.entrySet()) {
            assertThat(weights(MxNetworks.load(each.getKey())))
                    .as("%s", each.getKey())
                    .isEqualTo(each.getValue());
        }
    }

    @ParameterizedTest
    @MethodSource(Nets.OPTIMIZERS)
    void modelSerializerReadsAndWritesDenseNetworksThatResume(MxOptimizer optimizer) throws IOException {
        File zip = zip().toFile();
        for (Kind kind : Kind.values()) {
            Model net = kind.of(settings(optimizer), twoLayers());
            fit(net, 0, 3);
            List<Model> loaded = new ArrayList<>();
            ModelSerializer.writeModel(net, zip, true);
            loaded.add(restore(kind, zip));
            loaded.add(MxNetworks.load(zip()));
            MxNetworks.save(net, zip());
            loaded.add(restore(kind, zip));
            double[] unbroken = fit(net, 3, 6);
            loaded.forEach(each -> assertThat(fit(each, 3, 6)).isEqualTo(unbroken));
        }
        assertThat(folder.toFile().list()).containsExactly("net.zip");
    }

    @Test
    void modelSerializerInAListenerIsOneStepBehind() throws IOException {
        Model net = stack(settings(new Adam()), twoLayers());
        net.setListeners(afterThirdStep(model -> ModelSerializer.writeModel(model, zip().toFile(), true)));
        fit(net, 0, 3);
        assertThat(MxNetworks.load(zip(), MultiLayerNetwork.class).getIterationCount())
                .isEqualTo(2);
    }

    @Test
    void aListenersCopyHasTheConstraintsThatFollowTheStep() {
        Supplier<Model> constrained = () ->
                stack(settings(new MxLazyAdam(0.1)).constrainWeights(new MaxNormConstraint(0.5, 0)), hashLayers());
        List<Model> copies = new ArrayList<>();
        Model net = constrained.get();
        net.setListeners(afterThirdStep(model -> copies.add(MxNetworks.copy(model))));
        assertThat(fit(net, 0, 6)).isEqualTo(fit(constrained.get(), 0, 6)).isEqualTo(fit(copies.get(0), 3, 6));
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void aCopyAtTheEndOfAnEpochOfFitHasCountedIt(Kind kind) {
        List<Model> copies = new ArrayList<>();
        Model net = kind.of(settings(new Adam()), twoLayers());
        net.setListeners(new BaseTrainingListener() {
            @Override
            public void onEpochEnd(Model model) {
                copies.add(MxNetworks.copy(model));
            }
        });
        ((NeuralNetwork) net).fit(new ViewIterator(Nets.batch(0), 1000));
        assertThat(copies).extracting(BaseOptimizer::getEpochCount).containsExactly(1);
        assertThat(BaseOptimizer.getEpochCount(net)).isOne();
    }

    @Test
    void aListenerThatSavesAnotherNetworkDoesNotAdvanceIt() throws IOException {
        Model other = stack(settings(ftrl()), twoLayers());
        Model net = stack(settings(ftrl()), twoLayers());
        net.setListeners(afterThirdStep(model -> MxNetworks.save(other, zip())));
        fit(net, 0, 3);
        assertThat(MxNetworks.load(zip(), MultiLayerNetwork.class).getIterationCount())
                .isZero();
    }

    @Test
    void ratesThatAreStoredAsTheirLastValueDoNotScrambleTheSlots() throws IOException {
        Supplier<MxLazyAdam> live = () -> new MxLazyAdam(new LiveRate(step -> step == 0 ? 0.1 : 0.01));
        Model oneBlock = stack(settings(live.get()), twoLayers());
        Model twoBlocks = stack(
                settings(new MxLazyAdam(0.01)),
                dense(4, 5).updater(live.get()).build(),
                output(5).build());
        for (Model net : List.of(oneBlock, twoBlocks)) {
            fit(net, 0, 3);
            MxNetworks.save(net, zip());
            assertThat(fit(MxNetworks.load(zip()), 3, 6)).isEqualTo(fit(net, 3, 6));
        }
    }

    @Test
    void aCopyHasALastRateOfItsOwnThatAllItsLayersStore() throws IOException {
        MultiLayerNetwork net = stack(settings(new MxLazyAdam(new LiveRate(step -> 0.125 * (step + 1)))), twoLayers());
        fit(net, 0, 1);
        MultiLayerNetwork copy = MxNetworks.copy(net);
        fit(copy, 1, 3);
        Map<Double, MultiLayerNetwork> byLastRate = Map.of(0.125, net, 0.375, copy);
        for (double rate : byLastRate.keySet()) {
            ModelSerializer.writeModel(byLastRate.get(rate), zip().toFile(), true);
            MultiLayerNetwork loaded = MxNetworks.load(zip(), MultiLayerNetwork.class);
            assertThat(List.of(loaded.getLearningRate(0), loaded.getLearningRate(1)))
                    .containsOnly(rate);
        }
    }

    @Test
    void aZipWithoutItsTablesIsRefused() throws IOException {
        Model net = savedHashNetwork();
        assertThatIllegalStateException()
                .isThrownBy(() -> ModelSerializer.restoreMultiLayerNetwork(zip().toFile()))
                .withMessageContaining("MxNetworks.load");

        Files.move(tables(), folder.resolve("earlier"));
        assertRefused("net.zip.tables is missing");

        MxNetworks.save(net, zip());
        Files.move(folder.resolve("earlier"), tables(), StandardCopyOption.REPLACE_EXISTING);
        assertRefused("from another save");

        replaceTablesEntry(null); // as ModelSerializer wrote it under the first release
        assertRefused("saved without its tables");
    }

    @Test
    void aPairOfANewerVersionSaysSo() throws IOException {
        savedHashNetwork();
        replaceTablesEntry("version=3 what is to come");
        assertRefused("newer release");
    }

    @Test
    void aSaveThatDiedBetweenItsTwoFilesLeavesANetworkThatLoads() throws IOException {
        Model net = savedHashNetwork();
        double[] older = weights(net);
        byte[] olderZip = Files.readAllBytes(zip());
        byte[] olderTables = Files.readAllBytes(tables());
        double[] newer = fit(net, 3, 4);
        MxNetworks.save(net, zip());
        byte[] newerZip = Files.readAllBytes(zip());
        String id = Checkpoint.load(tables()).metadata().get("dl4j.save_id");
        Files.move(tables(), folder.resolve("net.zip.tables." + id));
        Files.write(tables(), olderTables);

        Files.write(zip(), olderZip);
        assertThat(weights(MxNetworks.load(zip()))).isEqualTo(older);
        Files.write(zip(), newerZip);
        assertThat(weights(MxNetworks.load(zip()))).isEqualTo(newer);

        MxNetworks.save(net, zip());
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("net.zip", "net.zip.tables");
    }

    @Test
    void aSaveThatFailsLeavesTheEarlierOne() throws IOException {
        Model net = savedHashNetwork();
        double[] saved = weights(net);
        fit(net, 3, 4);
        table(net).close();
        assertThatIllegalStateException().isThrownBy(() -> MxNetworks.save(net, zip()));
        assertThat(weights(MxNetworks.load(zip()))).isEqualTo(saved);
    }

    @Test
    void aDamagedZipIsRefusedOrLoadsUnharmed() throws IOException {
        double[] saved = weights(savedHashNetwork());
        byte[] good = Files.readAllBytes(zip());
        Files.write(zip(), Arrays.copyOf(good, good.length / 2));
        assertRefused("net.zip is not a DL4J network");

        int refused = 0;
        for (int at = 0; at < good.length; at += 37) {
            byte[] damaged = good.clone();
            damaged[at] ^= 0x10;
            Files.write(zip(), damaged);
            try {
                assertThat(weights(MxNetworks.load(zip()))).isEqualTo(saved);
            } catch (InvalidFileException e) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(good.length / 37 / 2);
    }

    @Test
    void askingForTheOtherKindOfNetworkSaysWhichItIs() throws IOException {
        savedHashNetwork();
        assertThatThrownBy(() -> MxNetworks.load(zip(), ComputationGraph.class))
                .hasMessageContaining("holds a MultiLayerNetwork");
    }

    private Model savedHashNetwork() throws IOException {
        Model net = stack(settings(new MxLazyAdam(0.01)), hashLayers());
        fit(net, 0, 3);
        MxNetworks.save(net, zip());
        return net;
    }

    private void replaceTablesEntry(String text) throws IOException {
        try (FileSystem entries = FileSystems.newFileSystem(zip())) {
            Files.delete(entries.getPath("mxbridge-tables.txt"));
            if (text != null) {
                Files.writeString(entries.getPath("mxbridge-tables.txt"), text);
            }
        }
    }

    private void assertRefused(String cause) {
        assertThatThrownBy(() -> MxNetworks.load(zip()))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageContaining(cause);
    }

    private Path zip() {
        return folder.resolve("net.zip");
    }

    private Path tables() {
        return folder.resolve("net.zip.tables");
    }

    private static Model restore(Kind kind, File zip) throws IOException {
        return kind == Kind.STACK
                ? ModelSerializer.restoreMultiLayerNetwork(zip)
                : ModelSerializer.restoreComputationGraph(zip);
    }

    private static BaseTrainingListener afterThirdStep(ThrowingConsumer<Model> action) {
        return new BaseTrainingListener() {
            @Override
            public void iterationDone(Model model, int iteration, int epoch) {
                if (iteration == 2) {
                    action.accept(model);
                }
            }
        };
    }
}
